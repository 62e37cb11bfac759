import { unescape as percentDecode } from 'node:querystring'
import type { TableSettings } from '@blindkv/shared'
import { BlindKvError, FORMAT, kindSchema, tableSettingsSchema } from '@blindkv/shared'
import type { FastifyInstance, FastifyRequest } from 'fastify'
import * as v from 'valibot'
import { parseRequest } from '../errors.ts'
import { type RowChunk, wholeChunks } from '../rows/chunk.ts'
import { encodeWrites } from '../rows/writes.ts'
import { checkBatchSize, LONGEST_BATCH_BYTES } from '../tables/admit.ts'
import { exportRows } from '../tables/copy.ts'
import { parseReplaceOptions } from '../tables/replacement.ts'
import { BINARY, type RouteContext, type TableRoute } from './context.ts'
import { parseJson } from './json-body.ts'

/** The key is a wildcard, since routers cut a named parameter off at 100 characters. */
interface RowRoute {
  Params: { table: string; '*': string }
}

export const queryFlag = v.pipe(
  v.string(),
  v.parseBoolean({ truthy: ['true'], falsy: ['false'] }),
  v.boolean(),
)
const kindNames = kindSchema.options.map(({ entries }) => entries.name.literal).join(', ')

export const tablesQuery = v.object({ brief: v.fallback(v.optional(queryFlag), false) })
export const replaceQuery = v.partial(
  v.strictObject({
    ...tableSettingsSchema.entries,
    ignoreCase: queryFlag,
    kind: v.pipe(v.string(), v.description(`One of ${kindNames}, or a manifest's kind as JSON`)),
  }),
)

export async function adminRoutes(app: FastifyInstance, context: RouteContext): Promise<void> {
  const { service, refreshes, guards, traffic, metrics } = context
  const allowance = traffic.memory('writes')
  app.addHook('preHandler', guards.write)

  async function write(table: string, rows: RowChunk): Promise<{ version: number }> {
    const version = await refreshes.write(table, rows)
    metrics.writes.inc({ table })
    return { version }
  }

  app.put<RowRoute>('/tables/:table/rows/*', async (request, reply) => {
    const key = keyOf(request)
    const limit = FORMAT.bucket.longestValue
    const tooLarge = new BlindKvError('VALUE_TOO_LONG', `no value may be over ${limit} bytes`)
    const value = await traffic.of(reply).read({ allowance, limit, tooLarge })
    return write(request.params.table, encodeWrites([{ key, value }]))
  })

  app.delete<RowRoute>('/tables/:table/rows/*', async (request) =>
    write(request.params.table, encodeWrites([{ key: keyOf(request), delete: true }])),
  )

  app.post<TableRoute>('/tables/:table/batch', async (request, reply) => {
    const body = await traffic.of(reply).read({ allowance, limit: LONGEST_BATCH_BYTES })
    const rows = isBinary(request) ? body : encodeWrites(parseJson(body)?.writes)
    checkBatchSize(rows)
    return write(request.params.table, rows)
  })

  app.post<TableRoute>('/tables/:table/refresh', async (request, reply) => {
    await refreshes.now(request.params.table)
    return reply.code(204).send()
  })

  async function settingsOf(name: string): Promise<TableSettings & { name: string }> {
    const { kind, parts, ignoreCase, access } = (await service.build(name)).manifest
    return { name, kind, engine: parts.rows.engine, ignoreCase, access: access.mode }
  }

  app.get('/tables', async ({ query }) => ({
    tables: v.parse(tablesQuery, query).brief
      ? await Promise.all((await service.tableNames()).map(settingsOf))
      : await service.tables(),
    damaged: service.damagedNames(),
  }))

  app.put<TableRoute>('/tables/:table', async (request, reply) => {
    if (!isBinary(request)) {
      throw new BlindKvError(
        'BAD_REQUEST',
        `send rows as ${BINARY}, or use \`blindkv import --url\``,
      )
    }
    const { kind, ...rest } = parseRequest(replaceQuery, request.query, 'options')
    const options = parseReplaceOptions({
      ...rest,
      kind: kind?.[0] === '{' ? parseJson(Buffer.from(kind)) : kind,
    })
    const { body } = await traffic.ofTable(reply, 'import')
    return service.replace(request.params.table, options, wholeChunks(body.pieces()))
  })

  app.get<TableRoute>('/tables/:table/rows', async (request, reply) => {
    const transfer = await traffic.ofTable(reply.type(BINARY), 'export')
    return transfer.stream(exportRows(() => service.copy(request.params.table), service.pool))
  })

  app.delete<TableRoute>('/tables/:table', async (request, reply) => {
    await service.drop(request.params.table)
    return reply.code(204).send()
  })
}

function isBinary(request: FastifyRequest): boolean {
  return request.headers['content-type']?.toLowerCase().startsWith(BINARY) ?? false
}

/** A URL parser turns the key `.` into the empty key, and an unencoded `?` cuts a key short. */
function keyOf({ url, params }: FastifyRequest<RowRoute>): string {
  const key = params['*']
  if (key && percentDecode(url).endsWith(`/rows/${key}`)) return key
  throw new BlindKvError(
    'BAD_REQUEST',
    'the URL must end with the key, percent-encoded. Write the keys "", "." and ".." in a batch',
  )
}
