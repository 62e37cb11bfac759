import cors from '@fastify/cors'
import type { FastifyInstance } from 'fastify'
import { adminRoutes } from './admin-routes.ts'
import type { RouteContext } from './context.ts'
import { sendError } from './error-handler.ts'
import { evaluateRoute } from './evaluate-route.ts'
import { grantRoutes } from './grant-routes.ts'
import { lookupRoutes } from './lookup-routes.ts'

const PREFLIGHT_SECONDS = 7200

/** Everything under `/v1`. Its parsers and error handler do not touch the host app's routes. */
export async function routes(
  app: FastifyInstance,
  { context }: { context: RouteContext },
): Promise<void> {
  const origins = context.settings.cors
  app.removeAllContentTypeParsers()
  app.addContentTypeParser('*', (_request, stream, done) => done(null, stream))
  app.setErrorHandler(sendError)
  app.addHook('onResponse', (request, reply, done) => {
    context.metrics.responses.inc({ route: request.routeOptions.url, status: reply.statusCode })
    done()
  })
  if (origins.length > 0) {
    await app.register(cors, {
      origin: origins.includes('*') ? '*' : origins,
      methods: ['GET', 'POST', 'PUT', 'DELETE'],
      exposedHeaders: ['retry-after', 'server-timing'],
      maxAge: PREFLIGHT_SECONDS,
    })
  }
  await app.register(lookupRoutes, context)
  await app.register(evaluateRoute, context)
  await app.register(adminRoutes, context)
  await app.register(grantRoutes, context)
}
