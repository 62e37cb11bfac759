import type { FastifyInstance } from 'fastify'
import { collectDefaultMetrics } from 'prom-client'
import { object, operation, TEXT } from './operations.ts'

const STATUS = object({ status: TEXT })

/** For load balancers and Prometheus. They need no token, and have no rate limit. */
export async function statusRoutes(app: FastifyInstance): Promise<void> {
  const { metrics, checkReady } = app.blindkv
  collectDefaultMetrics({ register: metrics })

  app.get('/healthz', operation('The process is alive', STATUS), async () => ({ status: 'ok' }))

  app.get('/readyz', operation('Lookups can be answered', STATUS), async () => {
    await checkReady()
    return { status: 'ready' }
  })

  app.get('/metrics', operation('Prometheus metrics', TEXT), async (_request, reply) =>
    reply.type(metrics.contentType).send(await metrics.metrics()),
  )
}
