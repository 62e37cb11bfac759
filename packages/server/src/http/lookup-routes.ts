import {
  BlindKvError,
  decodeLookupRequest,
  ELEMENT_BYTES,
  evaluationKeyBytes,
  familyOf,
  type Layout,
  LONGEST_HOLD_SECONDS,
  LOOKUP_HEADER_BYTES,
  MAX_KEYS_PER_LOOKUP,
  MAX_LOOKUP_BYTES,
  maxKeysPerLookup,
  queryBytes,
  replyBytes,
} from '@blindkv/shared'
import type { FastifyInstance, FastifyReply } from 'fastify'
import * as v from 'valibot'
import { presetsOf } from '../engines/index.ts'
import { parseRequest } from '../errors.ts'
import type { Answerer, Build } from '../lookups/answerer.ts'
import { bufferOf } from '../rows/chunk.ts'
import { BINARY, type RouteContext, type TableRoute } from './context.ts'
import type { Body } from './traffic/body.ts'

/** An upload costs a point for each 64 KiB, so the rate limit bounds the churn of the key cache. */
const UPLOAD_BYTES_PER_POINT = 2 ** 16

const holdSeconds = v.pipe(v.number(), v.minValue(0), v.maxValue(LONGEST_HOLD_SECONDS))
export const manifestQuery = v.object({
  hold: v.optional(v.pipe(v.string(), v.toNumber(), holdSeconds)),
})
export const lookupQuery = v.object({ part: v.optional(v.string(), 'rows') })

/** The routes that the SDK calls. */
export async function lookupRoutes(app: FastifyInstance, context: RouteContext): Promise<void> {
  const { service, epochs, settings, guards, limiter, traffic, metrics } = context
  const presets = presetsOf(settings.backend)
  app.addHook('preHandler', guards.read)
  evaluateRoute(app, context)

  app.get<TableRoute>('/tables/:table', async (request, reply) => {
    const { table } = request.params
    await limiter.consume(request, 1, 'manifest')
    const { hold } = parseRequest(manifestQuery, request.query, 'query')
    if (hold && (await service.build(table)).manifest.access.mode === 'grants') {
      await epochs.hold(table, hold)
    }
    const { manifest } = await service.build(table)
    return reply.header('cache-control', 'no-store').send(manifest)
  })

  app.post<{ Params: { preset: string } }>('/keys/:preset', async (request, reply) => {
    const preset = presets.find((name) => name === request.params.preset)
    if (!preset) {
      throw new BlindKvError(
        'BAD_EVALUATION_KEYS',
        `this server's presets are ${presets.join(' and ')}`,
      )
    }
    const limit = evaluationKeyBytes(preset)
    const points = Math.min(Math.ceil(limit / UPLOAD_BYTES_PER_POINT), Math.ceil(limiter.limit / 4))
    await limiter.consume(request, points, `keys ${preset}`)
    const tooLarge = new BlindKvError('BAD_EVALUATION_KEYS', `an upload is exactly ${limit} bytes`)
    const allowance = traffic.memory(`keys ${preset}`)
    const upload = await traffic.of(reply).read({ allowance, limit, tooLarge })
    if (upload.length !== limit) throw tooLarge
    const keyId = await service.registerKeys(preset, upload)
    metrics.keyUploads.inc({ preset })
    return { keyId, expiresInSeconds: settings.keyLifetimeSeconds }
  })

  /** Undefined if the table has moved on from that manifest. */
  async function answererFor(
    table: string,
    part: string,
    manifestId: string,
  ): Promise<Answerer | undefined> {
    const isNamed = (build: Build): boolean => build.manifestId === manifestId
    const build = await service.build(table, isNamed)
    if (!isNamed(build)) return undefined
    if (build.parts.has(part)) return build.parts.get(part)
    throw new BlindKvError(
      'BAD_QUERY',
      `the table's parts are ${[...build.parts.keys()].join(', ')}`,
    )
  }

  app.post<TableRoute>('/tables/:table/lookup', async (request, reply) => {
    const { table } = request.params
    const { part } = parseRequest(lookupQuery, request.query, 'query')
    const signal = abortOnDisconnect(reply)
    const transfer = traffic.of(reply)
    await limiter.consume(request, 1)
    // An unknown table is refused without waiting for a body.
    await service.build(table, () => true)
    // The first bytes name the layout, and the layout bounds the rest.
    const { manifestId } = decodeLookupRequest(await transfer.body.peek(LOOKUP_HEADER_BYTES + 1))
    const { layout } = (await answererFor(table, part, manifestId)) ?? {}
    if (!layout) return refuseAsStale(transfer.body)
    const allowance = traffic.memory(`lookups ${familyOf(layout.engine)}`)
    const body = await transfer.read({ allowance, ...bodyLimit(layout) })

    const started = performance.now()
    const { keyId, queries } = decodeLookupRequest(body)
    // A revocation may have come while the body did.
    const answerer = await answererFor(table, part, manifestId)
    if (!answerer) throw new BlindKvError('STALE_MANIFEST')
    const count = countQueries(layout, queries.length)
    limiter.checkPossible(count)
    await limiter.consume(request, count - 1)
    transfer.charge(allowance, replyBytes(layout, count))
    const lookup = { client: transfer.client, keyId, queries, count, signal }
    const replies = await service.scheduler.submit(answerer, lookup)

    const milliseconds = performance.now() - started
    metrics.countLookup(table, count, milliseconds)
    reply.type(BINARY).header('server-timing', `lookup;dur=${milliseconds.toFixed(2)}`)
    return transfer.send(bufferOf(replies))
  })
}

/** This refusal is routine, and a proxy that is answered while it still sends may report 502. */
async function refuseAsStale(body: Body): Promise<never> {
  let length = 0
  for await (const piece of body.pieces()) {
    length += piece.length
    if (length > LOOKUP_HEADER_BYTES + MAX_LOOKUP_BYTES) break
  }
  throw new BlindKvError('STALE_MANIFEST')
}

function bodyLimit(layout: Layout): { limit: number; tooLarge: BlindKvError } {
  const most = maxKeysPerLookup(layout)
  return {
    limit: LOOKUP_HEADER_BYTES + most * queryBytes(layout),
    tooLarge: new BlindKvError('TOO_MANY_KEYS', `this table allows ${most} keys in one request`),
  }
}

function countQueries(layout: Layout, bytes: number): number {
  const count = bytes / queryBytes(layout)
  if (Number.isInteger(count)) return count
  const message = `${bytes} bytes are not a whole number of queries of ${queryBytes(layout)} bytes`
  throw new BlindKvError('BAD_QUERY', message)
}

function abortOnDisconnect({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController()
  raw.once('close', () => {
    if (!raw.writableEnded) controller.abort()
  })
  return controller.signal
}

/** The extra round trip of a `known-keys` table: the public key, then the blinded keys. */
function evaluateRoute(app: FastifyInstance, context: RouteContext): void {
  const { service, limiter, traffic } = context
  const tooLarge = new BlindKvError('TOO_MANY_KEYS', `send at most ${MAX_KEYS_PER_LOOKUP} keys`)
  const limit = (1 + MAX_KEYS_PER_LOOKUP) * ELEMENT_BYTES
  const rules = { allowance: traffic.memory('evaluations'), limit, tooLarge }

  app.post<TableRoute>('/tables/:table/evaluate', async (request, reply) => {
    const { table } = request.params
    const body = await traffic.of(reply).read(rules)
    const count = body.length / ELEMENT_BYTES - 1
    if (!Number.isInteger(count) || count < 1) {
      const message = `${body.length} bytes are not a public key and blinded keys of 32 bytes each`
      throw new BlindKvError('BAD_BLINDED_KEYS', message)
    }
    // Each evaluation is one guess, however many share a request.
    await limiter.consume(request, count, 'evaluation')
    const state = await service.accessState(table)
    const seed = state.mode === 'known-keys' && Buffer.from(state.seed, 'hex')
    const publicKey = body.subarray(0, ELEMENT_BYTES)
    if (!seed || !publicKey.equals(service.pool.addon('bucket').oprfPublicKey(seed))) {
      throw new BlindKvError('STALE_MANIFEST', `"${table}" does not have this public key`)
    }
    const evaluated = await service.pool.call('blindEvaluate', seed, body.subarray(ELEMENT_BYTES))
    return reply.type(BINARY).send(bufferOf(evaluated))
  })
}
