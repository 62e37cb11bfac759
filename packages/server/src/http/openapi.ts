import { PROTOCOL_NUMBER } from '@blindkv/shared'
import swagger from '@fastify/swagger'
import type { FastifyInstance } from 'fastify'

/** Describes the routes that are added after this call, at `/openapi.json`. */
export async function describeRoutes(app: FastifyInstance): Promise<void> {
  await app.register(swagger, {
    openapi: {
      info: { title: 'blindkv', version: String(PROTOCOL_NUMBER) },
      components: { securitySchemes: { adminToken: { type: 'http', scheme: 'bearer' } } },
    },
    transform: ({ url, route }) => ({
      url: url.replace('/rows/*', '/rows/:key'),
      schema: route.config?.openapi ?? { hide: true },
    }),
  })
  app.get('/openapi.json', async () => app.swagger())
}
