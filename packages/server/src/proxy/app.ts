// Plain HTTP in, private lookups out. Keys, passwords and words cross loopback only, and reach no log.
import type { Client } from '@blindkv/client-wasm'
import Fastify, { type FastifyInstance, LogController } from 'fastify'
import { drainOnClose } from '../http/connections.ts'
import { LONGEST_KEY } from '../rows/limits.ts'
import { admitPrograms } from './callers.ts'
import { Refusal, refuseUnparsed, sendFailure } from './failures.ts'
import { passwordRoutes } from './passwords.ts'
import { recordRoutes } from './records.ts'
import type { TableOf, TableRoutes } from './route.ts'
import { rowRoutes } from './rows.ts'

const ROUTES: readonly TableRoutes[] = [rowRoutes, passwordRoutes, recordRoutes]

/** Escapes triple a key's length, and decomposed letters may triple it again. */
const LONGEST_HEAD = 16 * LONGEST_KEY

/** What `blindkv proxy` runs. It is not yet listening, and closing it closes the client. */
export async function createProxy(client: Client): Promise<FastifyInstance> {
  const app = Fastify({
    http: { maxHeaderSize: LONGEST_HEAD },
    logger: { level: 'warn', stream: process.stderr },
    // Fastify's own lines hold the path, and so the key.
    logController: new LogController({ disableRequestLogging: true }),
    return503OnClosing: false,
    clientErrorHandler: refuseUnparsed,
    frameworkErrors: sendFailure,
  })
  app.setErrorHandler(sendFailure)
  app.addHook('onRequest', admitPrograms)
  // In a hook, so that a body that Fastify cannot parse does not hide the cause.
  app.addHook('onRequest', async ({ is404, method }) => {
    if (is404) throw new Refusal(501, 'UNKNOWN_ROUTE', `nothing answers ${method} at this path`)
  })
  drainOnClose(app)
  app.addHook('onClose', () => client.close())

  const tableOf: TableOf = ({ params, headers }) => ({
    table: client.table((params as { table: string }).table),
    options: { grant: headers['blindkv-grant'] },
  })
  for (const routes of ROUTES) await app.register(routes, { prefix: '/tables/:table', tableOf })
  return app
}
