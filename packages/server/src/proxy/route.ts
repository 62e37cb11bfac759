import type { LookupOptions, Table } from '@blindkv/client-wasm'
import type { FastifyInstance, FastifyRequest } from 'fastify'

/** What a request asks: the table in its path, and its grant if it has one. */
export type TableOf = (request: FastifyRequest) => { table: Table; options: LookupOptions }

/** A Fastify plugin under `/tables/:table`. What it throws is sent as a failure. */
export type TableRoutes = (app: FastifyInstance, context: { tableOf: TableOf }) => Promise<void>
