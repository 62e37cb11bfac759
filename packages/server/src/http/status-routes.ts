import type { FastifyInstance } from 'fastify'
import { collectDefaultMetrics } from 'prom-client'
import type { RouteContext } from './context.ts'
import { adminOperation, object, operation, TEXT } from './operations.ts'

const STATUS = object({ status: TEXT })

/** For load balancers and Prometheus. They answer while the tables load. */
export async function statusRoutes(app: FastifyInstance, { guards }: RouteContext): Promise<void> {
  const { metrics, checkReady } = app.blindkv
  collectDefaultMetrics({ register: metrics })

  app.get('/healthz', operation('The process is alive', STATUS), async () => ({ status: 'ok' }))

  app.get('/readyz', operation('Lookups can be answered', STATUS), async () => {
    await checkReady()
    return { status: 'ready' }
  })

  // They count writes, which a `grants` table hides from its readers.
  const guarded = { ...adminOperation('Prometheus metrics', TEXT), preHandler: guards.token }
  app.get('/metrics', guarded, async (_request, reply) =>
    reply.type(metrics.contentType).send(await metrics.metrics()),
  )
}
