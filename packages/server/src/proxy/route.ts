import type { LookupOptions, Table } from '@blindkv/client-wasm'
import type { FastifyInstance, FastifyRequest } from 'fastify'

/** What a request asks: the table in its path, and its grant if it has one. */
export type TableOf = (request: FastifyRequest) => { table: Table; options: LookupOptions }

/** A Fastify plugin under `/tables/:table`. What it throws is sent as a failure. */
export type TableRoutes = (app: FastifyInstance, context: { tableOf: TableOf }) => Promise<void>

export interface RawBody {
  Body?: Buffer
}

/** Clients label a body as they please, and Fastify would parse or refuse it by its label. */
export function takeRawBodies(app: FastifyInstance): void {
  app.addHook('onRequest', async (request) => {
    request.headers = { 'content-type': 'application/octet-stream' }
  })
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body))
}
