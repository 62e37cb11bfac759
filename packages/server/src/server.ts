import { BlindKvError } from '@blindkv/shared'
import Fastify, { type FastifyInstance, type FastifyServerOptions, LogController } from 'fastify'
import { drainOnClose } from './http/connections.ts'
import { sendError } from './http/error-handler.ts'
import { describeRoutes } from './http/openapi.ts'
import { statusRoutes } from './http/routes.ts'
import { type BlindKvOptions, settingsOf } from './options.ts'
import { addBlindKv } from './plugin.ts'

export interface ServerOptions extends BlindKvOptions {
  /** As Fastify takes it. Off by default. */
  readonly logger?: FastifyServerOptions['logger']
  /** The proxies whose `X-Forwarded-For` names the client, for the rate limit. */
  readonly trustProxy?: FastifyServerOptions['trustProxy']
}

/** What `blindkv serve` runs: the plugin, with status routes and logs. It is not yet listening. */
export async function createServer(options: ServerOptions = {}): Promise<FastifyInstance> {
  const headersTimeout = 1000 * settingsOf(options).idleSeconds
  const app = Fastify({
    // Bodies have deadlines of their own, by their pace.
    http: { headersTimeout, requestTimeout: 0, connectionsCheckingInterval: 1000 },
    logger: options.logger ?? false,
    trustProxy: options.trustProxy ?? false,
    // Fastify's own lines hold clients' addresses, and the keys of written rows.
    logController: new LogController({ disableRequestLogging: true }),
    return503OnClosing: false,
    frameworkErrors: sendError,
  })
  app.setErrorHandler(sendError)
  // A not-found handler would run only once Fastify had read the body, however long that took.
  app.addHook('onRequest', ({ is404, method }, _reply, done) => {
    done(is404 ? unknownRoute(method) : undefined)
  })
  app.setNotFoundHandler(({ method }) => {
    throw unknownRoute(method)
  })
  logResponses(app)
  drainOnClose(app)
  await describeRoutes(app)
  const context = await addBlindKv(app, options)
  await app.register(statusRoutes, context)
  // Here every response is blindkv's, those outside `/v1` too.
  app.server.on('request', (request, response) =>
    response.once('finish', () => context.traffic.watchRemainder(request)),
  )
  return app
}

const unknownRoute = (method: string): BlindKvError =>
  new BlindKvError('UNKNOWN_ROUTE', `nothing answers ${method} at this path`)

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
