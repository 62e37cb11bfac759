import { BlindKvError, ELEMENT_BYTES, MAX_KEYS_PER_LOOKUP } from '@blindkv/shared'
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import { parseJson } from '../http/bodies.ts'
import { BINARY, type RouteContext, type TableRoute } from '../http/context.ts'
import { bufferOf } from '../store/row-chunk.ts'
import { LONGEST_BATCH_BYTES } from '../tables/rows.ts'
import { ACCESS_OPERATIONS } from './operations.ts'
import { type Audiences, type GroupEdit, type TableGrants, tableGrants } from './table-grants.ts'

interface GroupRoute {
  Params: { table: string; group: string }
}

/** The extra round trip of a `known-keys` table: the public key, then the blinded keys. */
export async function evaluateRoute(app: FastifyInstance, context: RouteContext): Promise<void> {
  const { service, guards, limiter, bodies } = context
  const tooLarge = new BlindKvError('TOO_MANY_KEYS', `send at most ${MAX_KEYS_PER_LOOKUP} keys`)
  const rules = { kind: 'evaluations', limit: (1 + MAX_KEYS_PER_LOOKUP) * ELEMENT_BYTES, tooLarge }
  app.addHook('preHandler', guards.read)

  app.post<TableRoute>(
    '/tables/:table/evaluate',
    ACCESS_OPERATIONS.evaluate,
    async (request, reply) => {
      const { table } = request.params
      const body = await bodies.read(request, reply, rules)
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
    },
  )
}

export async function grantRoutes(app: FastifyInstance, context: RouteContext): Promise<void> {
  const { service, epochs, guards, bodies } = context
  app.addHook('preHandler', guards.write)

  const grantsOf = ({ params }: { params: { table: string } }): TableGrants =>
    tableGrants(service, epochs, params.table)

  /** `TableGrants` checks the shape. */
  async function json<Body>(request: FastifyRequest, reply: FastifyReply): Promise<Body> {
    const body = await bodies.read(request, reply, { kind: 'writes', limit: LONGEST_BATCH_BYTES })
    return parseJson(body) as Body
  }

  app.post<TableRoute>('/tables/:table/grants', ACCESS_OPERATIONS.grant, async (request, reply) => {
    reply.header('cache-control', 'no-store')
    return grantsOf(request).grant(await json<Audiences>(request, reply))
  })

  app.post<TableRoute>(
    '/tables/:table/revocations',
    ACCESS_OPERATIONS.revoke,
    async (request, reply) => grantsOf(request).revoke(await json<Audiences>(request, reply)),
  )

  app.post<TableRoute>('/tables/:table/epochs', ACCESS_OPERATIONS.startEpoch, (request) =>
    grantsOf(request).startEpoch(),
  )

  app.get<TableRoute>('/tables/:table/groups', ACCESS_OPERATIONS.groups, async (request) => ({
    groups: await grantsOf(request).groups(),
  }))

  const group = '/tables/:table/groups/:group'

  app.put<GroupRoute>(group, ACCESS_OPERATIONS.setGroup, async (request, reply) => {
    const body = await json<{ keys: string[] }>(request, reply)
    return grantsOf(request).setGroup(request.params.group, body?.keys)
  })

  app.post<GroupRoute>(group, ACCESS_OPERATIONS.editGroup, async (request, reply) =>
    grantsOf(request).editGroup(request.params.group, await json<GroupEdit>(request, reply)),
  )

  app.delete<GroupRoute>(group, ACCESS_OPERATIONS.deleteGroup, (request) =>
    grantsOf(request).deleteGroup(request.params.group),
  )
}
