import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import Fastify from 'fastify'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import {
  AS_ADMIN,
  adminOf,
  BINARY,
  bareConnection,
  numberedRows,
  removeFolder,
  rowBytes,
  spawnServer,
  startProcess,
  startServer,
  stopProcesses,
  temporaryFolder,
} from '../support/index.ts'

let data: string

beforeEach(async () => {
  data = await temporaryFolder()
})

afterEach(async () => {
  await stopProcesses()
  await removeFolder(data)
})

const staged = async () => (await readdir(join(data, 'staging'))).length

async function beginImport(url: string) {
  const headers = { ...AS_ADMIN, ...BINARY, 'content-length': 2 ** 27 }
  const connection = bareConnection(url)
  connection.request('PUT /v1/tables/things', headers, rowBytes(numberedRows(200_000)))
  await vi.waitUntil(staged, { timeout: 30_000 })
  return connection
}

// With this patience no deadline comes to the rescue, and after 30 s the exit code would be 1.
const serve = () => spawnServer(['--data', data, '--idle-seconds', '600'])

test('SIGTERM ends an import and silent connections, and lets a write finish', async () => {
  const server = await serve()
  await adminOf(server.url, 'things').replace(numberedRows(2))
  const open = () => bareConnection(server.url)
  open()
  open().socket.write('GET /healthz HTT')
  open().request('POST /v1/tables/things/lookup', { 'content-length': 1000 })
  open().request('POST /nothing', { 'content-length': 1000 }).trickle()
  const write = open().request('PUT /v1/tables/things/rows/late', {
    ...AS_ADMIN,
    'content-length': 2,
  })
  const importing = await beginImport(server.url)

  const exited = server.stop()
  await server.printed(/draining/)
  write.socket.write('ok')
  expect(await write.untilClosed()).toMatch(/^HTTP\/1.1 200/)
  expect(await importing.untilClosed()).not.toMatch(/^HTTP\/1.1 200/)
  expect(await exited).toBe(0)
  expect(await staged()).toBe(0)
  const rows = await adminOf((await serve()).url, 'things').export()
  expect([...rows.keys()].sort()).toEqual(['key 0', 'key 1', 'late'])
})

test('a process that exits in the middle of an import does end', async () => {
  const script = `
    import { createServer } from '@blindkv/server'
    async function* rows() {
      for (let index = 0; index < 300_000; index++) yield { key: 'key ' + index, value: '' }
      process.exit(3)
    }
    const app = await createServer({ data: process.argv[1] })
    await app.blindkv.table('things').replace(rows())`
  const { exited } = startProcess([process.execPath, '--input-type=module', '-e', script, data])
  expect(await exited).toBe(3)
})

test('closing a host app ends imports, those from its own code too', async () => {
  const server = await startServer({ data, idleSeconds: 600 }, Fastify())
  await beginImport(server.url)
  async function* silent() {
    yield* numberedRows(100_000)
    await new Promise(() => {})
  }
  const replacing = server
    .table('own')
    .replace(silent())
    .catch((error) => error.code)
  await vi.waitUntil(async () => (await staged()) === 2, { timeout: 30_000 })
  await server.close()
  expect(await replacing).toBe('SHUTTING_DOWN')
  expect(await staged()).toBe(0)
})
