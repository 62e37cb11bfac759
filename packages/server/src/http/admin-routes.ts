import { Readable } from 'node:stream'
import { BlindKvError, FORMAT } from '@blindkv/shared'
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import type { RowChunk } from '../native/addon-types.ts'
import { wholeChunks } from '../store/row-chunk.ts'
import type { TableSettings } from '../store/types.ts'
import { parseReplaceOptions } from '../tables/replacement.ts'
import { checkBatchSize, LONGEST_BATCH_BYTES } from '../tables/rows.ts'
import { encodeWrites } from '../tables/writes.ts'
import { bodyStream, cutOff, parseJson, SILENCE_MILLISECONDS } from './bodies.ts'
import { BINARY, type RouteContext, type TableRoute } from './context.ts'
import { OPERATIONS } from './operations.ts'

/** The key is a wildcard, since routers cut a named parameter off at 100 characters. */
interface RowRoute {
  Params: { table: string; '*': string }
}
interface QueryRoute {
  Querystring: Record<string, string>
}

const FLAGS: Record<string, boolean> = { true: true, false: false }

export async function adminRoutes(app: FastifyInstance, context: RouteContext): Promise<void> {
  const { service, guards, bodies, metrics } = context
  app.addHook('preHandler', guards.write)

  async function write(table: string, rows: RowChunk): Promise<{ version: number }> {
    const version = await service.write(table, rows)
    metrics.writes.inc({ table })
    return { version }
  }

  app.put<RowRoute>('/tables/:table/rows/*', OPERATIONS.putRow, async (request, reply) => {
    const limit = FORMAT.bucket.longestValue
    const tooLarge = new BlindKvError('VALUE_TOO_LONG', `no value may be over ${limit} bytes`)
    const value = await bodies.read(request, reply, { kind: 'writes', limit, tooLarge })
    return write(request.params.table, encodeWrites([{ key: request.params['*'], value }]))
  })

  app.delete<RowRoute>('/tables/:table/rows/*', OPERATIONS.deleteRow, async ({ params }) =>
    write(params.table, encodeWrites([{ key: params['*'], delete: true }])),
  )

  app.post<TableRoute>('/tables/:table/batch', OPERATIONS.batch, async (request, reply) => {
    const body = await bodies.read(request, reply, { kind: 'writes', limit: LONGEST_BATCH_BYTES })
    const rows = isBinary(request) ? body : encodeWrites(parseJson(body)?.writes)
    checkBatchSize(rows)
    return write(request.params.table, rows)
  })

  async function settingsOf(name: string): Promise<TableSettings & { name: string }> {
    const { layout, ignoreCase, content, access } = (await service.answerer(name)).manifest
    return { name, engine: layout.engine, ignoreCase, content, access: access.mode }
  }

  app.get<QueryRoute>('/tables', OPERATIONS.tables, async ({ query }) => ({
    tables: FLAGS[query.brief]
      ? await Promise.all((await service.tableNames()).map(settingsOf))
      : await service.tables(),
  }))

  app.put<TableRoute & QueryRoute>('/tables/:table', OPERATIONS.replace, async (request) => {
    if (!isBinary(request)) {
      throw new BlindKvError(
        'BAD_REQUEST',
        `send rows as ${BINARY}, or use \`blindkv import --url\``,
      )
    }
    const { ignoreCase, ...rest } = request.query
    const options = parseReplaceOptions({ ...rest, ignoreCase: FLAGS[ignoreCase] ?? ignoreCase })
    return service.replace(request.params.table, options, wholeChunks(uploaded(request)))
  })

  app.get<TableRoute>('/tables/:table/rows', OPERATIONS.export, async (request, reply) =>
    sendStream(reply, service.export(request.params.table)),
  )

  app.delete<TableRoute>('/tables/:table', OPERATIONS.drop, async (request, reply) => {
    await service.drop(request.params.table)
    return reply.code(204).send()
  })
}

function isBinary(request: FastifyRequest): boolean {
  return request.headers['content-type']?.toLowerCase().startsWith(BINARY) ?? false
}

/** Leaves the connection open when reading stops, so that a refusal can still be sent. */
async function* uploaded(request: FastifyRequest): AsyncGenerator<Uint8Array> {
  const stream = bodyStream(request)
  // An importer may be silent for long, so only TCP can tell whether it is still there.
  request.socket.setKeepAlive?.(true, SILENCE_MILLISECONDS)
  try {
    yield* stream.iterator({ destroyOnReturn: false })
  } catch {
    throw cutOff()
  } finally {
    stream.resume()
  }
}

function sendStream(reply: FastifyReply, chunks: AsyncIterable<RowChunk>): FastifyReply {
  return reply.type(BINARY).send(Readable.from(chunks, { objectMode: false }))
}
