import type { FastifyInstance, FastifyReply } from 'fastify'
import { type Audiences, type GroupEdit, type TableGrants, tableGrants } from '../access/grants.ts'
import { LONGEST_BATCH_BYTES } from '../tables/admit.ts'
import type { RouteContext, TableRoute } from './context.ts'
import { parseJson } from './json-body.ts'

interface GroupRoute {
  Params: { table: string; group: string }
}

export async function grantRoutes(app: FastifyInstance, context: RouteContext): Promise<void> {
  const { service, epochs, guards, traffic } = context
  app.addHook('preHandler', guards.write)

  const grantsOf = ({ params }: { params: { table: string } }): TableGrants =>
    tableGrants(service, epochs, params.table)

  /** `TableGrants` checks the shape. */
  async function json<Body>(reply: FastifyReply): Promise<Body> {
    const rules = { allowance: traffic.memory('writes'), limit: LONGEST_BATCH_BYTES }
    return parseJson(await traffic.of(reply).read(rules)) as Body
  }

  app.post<TableRoute>('/tables/:table/grants', async (request, reply) => {
    reply.header('cache-control', 'no-store')
    return grantsOf(request).grant(await json<Audiences>(reply))
  })

  app.get<TableRoute>('/tables/:table/grants', async (request) => ({
    keys: await grantsOf(request).grantedKeys(),
  }))

  app.post<TableRoute>('/tables/:table/revocations', async (request, reply) =>
    grantsOf(request).revoke(await json<Audiences>(reply)),
  )

  app.post<TableRoute>('/tables/:table/epochs', (request) => grantsOf(request).startEpoch())

  app.get<TableRoute>('/tables/:table/groups', async (request) => ({
    groups: await grantsOf(request).groups(),
  }))

  const group = '/tables/:table/groups/:group'

  app.get<GroupRoute>(group, async (request) => ({
    keys: await grantsOf(request).groupKeys(request.params.group),
  }))

  app.put<GroupRoute>(group, async (request, reply) => {
    const body = await json<{ keys: string[] }>(reply)
    return grantsOf(request).setGroup(request.params.group, body?.keys)
  })

  app.post<GroupRoute>(group, async (request, reply) =>
    grantsOf(request).editGroup(request.params.group, await json<GroupEdit>(reply)),
  )

  app.delete<GroupRoute>(group, (request) => grantsOf(request).deleteGroup(request.params.group))
}
