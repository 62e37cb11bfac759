import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { blindkv, createServer, type ServerOptions } from '@blindkv/server'
import type { FastifyInstance } from 'fastify'

export const ADMIN_TOKEN = 'test-admin-token'

export const temporaryFolder = () => mkdtemp(join(tmpdir(), 'blindkv-test-'))
export const removeFolder = (path: string) => rm(path, { recursive: true, force: true })

/**
 * A real server in this process, on a free port. Without `data` it gets a folder of its own. With
 * `host`, it is that app with the plugin, and `after` may add to the app.
 */
export async function startServer(
  options: ServerOptions = {},
  host?: FastifyInstance,
  after?: () => unknown,
) {
  const data = options.data ?? (await temporaryFolder())
  const settings = { adminToken: ADMIN_TOKEN, rateLimit: 0, ...options, data }
  await host?.register(blindkv, settings)
  const app = host ?? (await createServer(settings))
  await after?.()
  const url = await app.listen({ host: '127.0.0.1', port: 0 })
  await app.blindkv.loaded
  return {
    app,
    url,
    data,
    table: app.blindkv.table,
    async close() {
      await app.close()
      if (!options.data) await removeFolder(data)
    },
  }
}

export type TestServer = Awaited<ReturnType<typeof startServer>>
