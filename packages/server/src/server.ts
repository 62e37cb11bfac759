import { BlindKvError } from '@blindkv/shared'
import Fastify, { type FastifyInstance, type FastifyServerOptions, LogController } from 'fastify'
import { TryLater } from './errors.ts'
import { sendError } from './http/error-handler.ts'
import { describeRoutes } from './http/openapi.ts'
import { statusRoutes } from './http/status-routes.ts'
import type { BlindKvOptions } from './options.ts'
import { blindkv } from './plugin.ts'

export interface ServerOptions extends BlindKvOptions {
  /** As Fastify takes it. Off by default. */
  readonly logger?: FastifyServerOptions['logger']
  /** The proxies whose `X-Forwarded-For` names the client, for the rate limit. */
  readonly trustProxy?: FastifyServerOptions['trustProxy']
}

/** What `blindkv serve` runs: the plugin, with status routes and logs. It is not yet listening. */
export async function createServer(options: ServerOptions = {}): Promise<FastifyInstance> {
  const app = Fastify({
    logger: options.logger ?? false,
    trustProxy: options.trustProxy ?? false,
    // Fastify's own lines hold clients' addresses, and the keys of written rows.
    logController: new LogController({ disableRequestLogging: true }),
    return503OnClosing: false,
    frameworkErrors: sendError,
  })
  app.setErrorHandler(sendError)
  app.setNotFoundHandler(({ method }) => {
    throw new BlindKvError('UNKNOWN_ROUTE', `nothing answers ${method} at this path`)
  })
  logResponses(app)
  drainOnClose(app)
  await describeRoutes(app)
  await app.register(blindkv, options)
  await app.register(statusRoutes)
  return app
}

function logResponses(app: FastifyInstance): void {
  app.addHook('onResponse', ({ log, method, routeOptions, params }, reply, done) => {
    const route = routeOptions.url
    const table = (params as { table?: string } | null)?.table
    const milliseconds = Math.round(reply.elapsedTime)
    const level = route?.startsWith('/v1') ? 'info' : 'debug'
    log[level]({ method, route, table, status: reply.statusCode, milliseconds }, 'response')
    done()
  })
}

/** Requests under way finish, and then their connections close instead of idling. */
function drainOnClose(app: FastifyInstance): void {
  let closing = false
  app.addHook('preClose', async () => {
    closing = true
  })
  app.addHook('onRequest', (_request, _reply, done) => {
    done(closing ? new TryLater('BUSY', 'the server is shutting down', 0) : undefined)
  })
  app.addHook('onSend', (_request, reply, _payload, done) => {
    if (closing) reply.header('connection', 'close')
    done()
  })
}
