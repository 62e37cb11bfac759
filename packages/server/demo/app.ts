import { fileURLToPath } from 'node:url'
import fastifyStatic from '@fastify/static'
import type { FastifyInstance } from 'fastify'
import { factbookChapters } from './factbook.ts'
import { openMarket } from './market.ts'
import { breachedPasswords } from './passwords.ts'
import { FACTBOOK_TABLE, PASSWORD_TABLE } from './tables.ts'

const POLICY = [
  "default-src 'self'",
  "script-src 'self' 'wasm-unsafe-eval'",
  // Even if the script fails to load, the browser must not send a form itself.
  "form-action 'none'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join('; ')

/** Adds the page and its tables to a blindkv server that is not yet listening. */
export async function addDemo(app: FastifyInstance): Promise<void> {
  app.addHook('onRequest', async (_request, reply) => {
    reply.header('content-security-policy', POLICY)
  })
  await app.register(fastifyStatic, { root: fileURLToPath(new URL('dist', import.meta.url)) })
  const passwords = app.blindkv.table(PASSWORD_TABLE)
  await Promise.all([
    openMarket(app),
    passwords.replace(breachedPasswords(), { kind: 'passwords' }),
    app.blindkv.table(FACTBOOK_TABLE).replace(factbookChapters(), {
      kind: { name: 'records', search: { columns: ['title', 'body'] }, show: ['title'] },
    }),
  ])
}
