// What a client of some tables asks before it can make a query.
import { BlindKvError, ELEMENT_BYTES, MAX_KEYS_PER_LOOKUP } from '@blindkv/shared'
import type { FastifyInstance } from 'fastify'
import type { Build } from '../lookups/answerer.ts'
import { bufferOf } from '../rows/chunk.ts'
import { BINARY, type RouteContext, type TableRoute } from './context.ts'

interface DictionaryRoute {
  Params: { table: string; digest: string }
}

/** What the rows of a table's matrices stand for. */
export function dictionaryRoute(app: FastifyInstance, context: RouteContext): void {
  const { service, limiter, traffic } = context

  app.get<DictionaryRoute>('/tables/:table/dictionary/:digest', async (request, reply) => {
    const { table, digest } = request.params
    await limiter.consume(request, 1, 'dictionary')
    const isNamed = ({ manifest }: Build): boolean => manifest.dictionary?.digest === digest
    const build = await service.build(table, isNamed)
    const dictionary = isNamed(build) && (await build.dictionary())
    if (!dictionary) throw new BlindKvError('STALE_MANIFEST')
    await limiter.consume(request, limiter.pointsFor(dictionary.length) - 1, 'dictionary')
    // Private, since the route may be behind an account.
    reply.type(BINARY).header('cache-control', 'private, max-age=604800, immutable')
    return traffic.of(reply).send(bufferOf(dictionary))
  })
}

/** The extra round trip of a `known-keys` table: the public key, then the blinded keys. */
export function evaluateRoute(app: FastifyInstance, context: RouteContext): void {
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
