import type { FastifyInstance } from 'fastify'
import { collectDefaultMetrics } from 'prom-client'
import { adminRoutes } from './admin-routes.ts'
import { backupRoutes } from './backup-routes.ts'
import type { RouteContext } from './context.ts'
import { allowPages } from './cors.ts'
import { sendError } from './error-handler.ts'
import { grantRoutes } from './grant-routes.ts'
import { lookupRoutes } from './lookup-routes.ts'

/** Everything under `/v1`. Its parsers and error handler do not touch the host app's routes. */
export async function routes(
  app: FastifyInstance,
  { context }: { context: RouteContext },
): Promise<void> {
  app.removeAllContentTypeParsers()
  app.addContentTypeParser('*', (_request, stream, done) => done(null, stream))
  app.setErrorHandler(sendError)
  app.addHook('onResponse', (request, reply, done) => {
    context.metrics.responses.inc({ route: request.routeOptions.url, status: reply.statusCode })
    done()
  })
  app.addHook('onError', (request, _reply, error) => context.limiter.refund(request, error))
  context.traffic.watch(app)
  allowPages(app, context.settings.cors)
  await app.register(lookupRoutes, context)
  await app.register(adminRoutes, context)
  await app.register(backupRoutes, context)
  await app.register(grantRoutes, context)
}

/** For load balancers and Prometheus. They answer while the tables load. */
export async function statusRoutes(app: FastifyInstance, { guards }: RouteContext): Promise<void> {
  const { metrics, checkReady } = app.blindkv
  collectDefaultMetrics({ register: metrics })

  app.get('/healthz', async () => ({ status: 'ok' }))

  app.get('/readyz', async () => {
    await checkReady()
    return { status: 'ready' }
  })

  // They count writes, which a `grants` table hides from its readers.
  app.get('/metrics', { preHandler: guards.token }, async (_request, reply) =>
    reply.type(metrics.contentType).send(await metrics.metrics()),
  )
}
