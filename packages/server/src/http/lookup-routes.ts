import {
  BlindKvError,
  decodeLookupRequest,
  evaluationKeyBytes,
  type Layout,
  LONGEST_HOLD_SECONDS,
  LOOKUP_HEADER_BYTES,
  MAX_LOOKUP_BYTES,
  maxKeysPerLookup,
  queryBytes,
  replyBytes,
} from '@blindkv/shared'
import type { FastifyInstance, FastifyReply } from 'fastify'
import * as v from 'valibot'
import { presetOf } from '../native/addon.ts'
import { parseRequest } from '../parse-request.ts'
import { bufferOf } from '../store/row-chunk.ts'
import { SILENCE_MILLISECONDS } from './bodies.ts'
import { BINARY, type RouteContext, type TableRoute } from './context.ts'
import { OPERATIONS } from './operations.ts'
import { clientOf } from './rate-limiter.ts'

/** An upload costs a point for each 64 KiB, so the rate limit bounds the churn of the key cache. */
const UPLOAD_BYTES_PER_POINT = 2 ** 16

const manifestQuery = v.object({
  hold: v.optional(
    v.pipe(v.string(), v.toNumber(), v.minValue(0), v.maxValue(LONGEST_HOLD_SECONDS)),
  ),
})

/** The routes that the SDK calls. */
export async function lookupRoutes(app: FastifyInstance, context: RouteContext): Promise<void> {
  const { service, epochs, settings, guards, limiter, bodies, metrics } = context
  const presets = [presetOf('bucket', settings.backend), presetOf('equality', settings.backend)]
  app.addHook('preHandler', guards.read)

  app.get<TableRoute>('/tables/:table', OPERATIONS.manifest, async (request, reply) => {
    const { table } = request.params
    await limiter.consume(request, 1, 'manifest')
    const { hold } = parseRequest(manifestQuery, request.query, 'query')
    if (hold && (await service.answerer(table)).manifest.access.mode === 'grants') {
      await epochs.hold(table, hold)
    }
    const { manifest } = await service.answerer(table)
    return reply.header('cache-control', 'no-store').send(manifest)
  })

  app.post<{ Params: { preset: string } }>(
    '/keys/:preset',
    OPERATIONS.keys,
    async (request, reply) => {
      const preset = presets.find((name) => name === request.params.preset)
      if (!preset) {
        throw new BlindKvError(
          'BAD_EVALUATION_KEYS',
          `this server's presets are ${presets.join(' and ')}`,
        )
      }
      const limit = evaluationKeyBytes(preset)
      const points = Math.min(
        Math.ceil(limit / UPLOAD_BYTES_PER_POINT),
        Math.ceil(limiter.limit / 4),
      )
      await limiter.consume(request, points, `keys ${preset}`)
      const tooLarge = new BlindKvError(
        'BAD_EVALUATION_KEYS',
        `an upload is exactly ${limit} bytes`,
      )
      const upload = await bodies.read(request, reply, { kind: `keys ${preset}`, limit, tooLarge })
      if (upload.length !== limit) throw tooLarge
      const keyId = await service.registerKeys(preset, upload)
      metrics.keyUploads.inc({ preset })
      return { keyId, expiresInSeconds: settings.keyLifetimeSeconds }
    },
  )

  app.post<TableRoute>('/tables/:table/lookup', OPERATIONS.lookup, async (request, reply) => {
    const { table } = request.params
    const signal = abortOnDisconnect(reply)
    await limiter.consume(request, 1)
    const { engine } = (await service.answerer(table, () => true)).manifest.layout
    const kind = `lookups ${engine}`
    // The limit is not this layout's, since a query for an earlier one must be told it is stale.
    const limit = LOOKUP_HEADER_BYTES + MAX_LOOKUP_BYTES
    const body = await bodies.read(request, reply, { kind, limit })

    const started = performance.now()
    const { manifestId, keyId, queries } = decodeLookupRequest(body)
    const answerer = await service.answerer(table, (cached) => cached.manifestId === manifestId)
    if (answerer.manifestId !== manifestId) throw new BlindKvError('STALE_MANIFEST')
    const count = countQueries(answerer.manifest.layout, queries.length)
    limiter.checkPossible(count)
    await limiter.consume(request, count - 1)
    bodies.charge(reply, kind, count * replyBytes(answerer.manifest.layout))
    const lookup = { client: clientOf(request), keyId, queries, count, signal }
    const replies = await service.scheduler.submit(answerer, lookup)

    const milliseconds = performance.now() - started
    metrics.countLookup(table, count, milliseconds)
    dropIfUnread(reply)
    reply.header('server-timing', `lookup;dur=${milliseconds.toFixed(2)}`)
    return reply.type(BINARY).send(bufferOf(replies))
  })
}

function countQueries(layout: Layout, bytes: number): number {
  const count = bytes / queryBytes(layout)
  if (!Number.isInteger(count)) {
    const message = `${bytes} bytes are not a whole number of queries of ${queryBytes(layout)} bytes`
    throw new BlindKvError('BAD_QUERY', message)
  }
  const most = maxKeysPerLookup(layout)
  if (count <= most) return count
  throw new BlindKvError('TOO_MANY_KEYS', `${count} keys in one request; this table allows ${most}`)
}

function abortOnDisconnect({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController()
  raw.once('close', () => {
    if (!raw.writableEnded) controller.abort()
  })
  return controller.signal
}

/** A client that stops reading would keep its replies in memory. */
function dropIfUnread({ raw }: FastifyReply): void {
  raw.socket?.setTimeout?.(SILENCE_MILLISECONDS)
}
