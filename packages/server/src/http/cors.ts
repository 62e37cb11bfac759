// Not @fastify/cors, which cannot be registered below an app that has it already.
import type { FastifyInstance, FastifyReply } from 'fastify'

const PREFLIGHT_SECONDS = 7200

function addToList(reply: FastifyReply, header: string, items: string): void {
  reply.header(header, [reply.getHeader(header) ?? [], items].flat().join(', '))
}

/** With origins, they alone may call this scope's routes. Without, the host app decides. */
export function allowPages(app: FastifyInstance, origins: readonly string[]): void {
  app.addHook('onSend', (_request, reply, _payload, done) => {
    addToList(reply, 'access-control-expose-headers', 'retry-after, server-timing')
    done()
  })
  if (origins.length === 0) return

  app.addHook('onRoute', (route) => {
    // This is how a route leaves the host's @fastify/cors out.
    route.config = Object.assign({ cors: false }, route.config)
  })
  // As late as this, so that a page can also read a refusal from one of the host's hooks.
  app.addHook('onSend', ({ headers }, reply, _payload, done) => {
    const named = origins.find((one) => one !== '*' && one === headers.origin)
    // Only an origin that was named may act as the visitor.
    if (named) reply.header('access-control-allow-credentials', 'true')
    const allowed = named ?? origins.find((one) => one === '*')
    if (allowed) reply.header('access-control-allow-origin', allowed)
    if (origins.some((one) => one !== '*')) addToList(reply, 'vary', 'Origin')
    done()
  })
  app.options('/*', async ({ headers }, reply) => {
    addToList(reply, 'vary', 'Access-Control-Request-Headers')
    return reply
      .code(204)
      .header('access-control-allow-methods', 'GET, POST, PUT, DELETE')
      .header('access-control-allow-headers', headers['access-control-request-headers'] ?? '')
      .header('access-control-max-age', PREFLIGHT_SECONDS)
      .send()
  })
}
