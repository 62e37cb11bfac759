import {
  BlindKvError,
  decodeLookupRequest,
  evaluationKeyBytes,
  familyOf,
  type Layout,
  LOOKUP_HEADER_BYTES,
  longestHoldSeconds,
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
import { dictionaryRoute, evaluateRoute } from './prelude-routes.ts'
import type { Body } from './traffic/body.ts'

const holdSeconds = v.pipe(v.number(), v.minValue(0), v.maxValue(longestHoldSeconds(false)))
export const manifestQuery = v.object({
  hold: v.optional(v.pipe(v.string(), v.toNumber(), holdSeconds)),
})
export const lookupQuery = v.object({ part: v.optional(v.string(), 'rows') })

/** The routes that the SDK calls. */
export async function lookupRoutes(app: FastifyInstance, context: RouteContext): Promise<void> {
  const { service, holds, settings, guards, limiter, traffic, metrics } = context
  const presets = presetsOf(settings.backend)
  app.addHook('preHandler', guards.read)
  evaluateRoute(app, context)
  dictionaryRoute(app, context)

  app.get<TableRoute>('/tables/:table', async (request, reply) => {
    const { table } = request.params
    await limiter.consume(request, 1, 'manifest')
    const { hold } = parseRequest(manifestQuery, request.query, 'query')
    if (hold) {
      const { access, dictionary } = (await service.build(table)).manifest
      const seconds = Math.min(hold, longestHoldSeconds(!dictionary))
      if (access.mode === 'grants' || dictionary) await holds.hold(table, seconds)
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
    await limiter.consume(request, limiter.pointsFor(limit), `keys ${preset}`)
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
    const isNamed = (build: Build): boolean => build.idFor(part) === manifestId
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
