import type { FastifyInstance } from 'fastify'
import * as v from 'valibot'
import { readOnlyTable, writeBackup } from '../backup/tables.ts'
import { parseRequest } from '../errors.ts'
import { checkTableName } from '../rows/limits.ts'
import { queryFlag } from './admin-routes.ts'
import { BINARY, type RouteContext, type TableRoute } from './context.ts'

export const restoreQuery = v.strictObject({ force: v.optional(queryFlag) })

/** Each carries a backup of one table, with its secrets. */
export async function backupRoutes(app: FastifyInstance, context: RouteContext): Promise<void> {
  const { service, guards, traffic } = context
  app.addHook('preHandler', guards.write)

  async function* backupOf(table: string): AsyncGenerator<Uint8Array> {
    await using copy = await service.copy(table)
    yield* writeBackup([copy])
  }

  app.get<TableRoute>('/tables/:table/backup', async (request, reply) => {
    reply.type(BINARY).header('cache-control', 'no-store')
    return (await traffic.ofTable(reply, 'export')).stream(backupOf(request.params.table))
  })

  app.put<TableRoute>('/tables/:table/backup', async (request, reply) => {
    const name = request.params.table
    checkTableName(name)
    const { force = false } = parseRequest(restoreQuery, request.query, 'options')
    const { body } = await traffic.ofTable(reply, 'import')
    return service.restore({ ...(await readOnlyTable(body.pieces())), name }, force)
  })
}
