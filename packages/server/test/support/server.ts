import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createServer, type ServerOptions } from '@blindkv/server'

export const ADMIN_TOKEN = 'test-admin-token'

export const temporaryFolder = () => mkdtemp(join(tmpdir(), 'blindkv-test-'))
export const removeFolder = (path: string) => rm(path, { recursive: true, force: true })

/** A real server in this process, on a free port. Without `data` it gets a folder of its own. */
export async function startServer(options: ServerOptions = {}) {
  const data = options.data ?? (await temporaryFolder())
  const app = await createServer({ adminToken: ADMIN_TOKEN, rateLimit: 0, ...options, data })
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
