import { mkdir, readdir } from 'node:fs/promises'
import { request } from 'node:http'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest'
import {
  adminOf,
  numberedRows,
  post,
  recordingClient,
  refusal,
  removeFolder,
  rowBytes,
  spawnServer,
  startCli,
  stopProcesses,
  temporaryFolder,
  textsOf,
} from '../support/index.ts'

let data: string

beforeEach(async () => {
  data = await temporaryFolder()
})

afterEach(async () => {
  await stopProcesses()
  await removeFolder(data)
})

async function clientOf(url: string) {
  const recording = await recordingClient(url)
  onTestFinished(() => recording.client.close())
  return recording
}

test('kill -9 loses no acknowledged batch, and splits none', async () => {
  let server = await spawnServer(['--data', data])
  await adminOf(server.url, 'things').replace([])
  const { client, wire } = await clientOf(server.url)
  let acknowledged = 0
  for (const delay of [0, 15, 120]) {
    const admin = adminOf(server.url, 'things')
    const write = async () => {
      // Values lengthen, so that some batches need a new layout.
      const value = `${acknowledged + 1}`.padEnd(20 * acknowledged)
      const keys = ['first', `round ${acknowledged + 1}`, 'last']
      if ((await admin.batch(keys.map((key) => ({ key, value })))).ok) acknowledged += 1
    }
    await write()
    const killed = sleep(delay).then(() => server.stop('SIGKILL'))
    await expect(async () => {
      for (let count = 0; count < 10_000; count += 1) await write()
    }).rejects.toThrow('fetch failed')
    await killed
    server = await spawnServer(['--data', data])
    wire.url = server.url
    const [first, last] = textsOf(await client.table('things').getMany(['first', 'last']))
    expect(last).toBe(first)
    expect([acknowledged, acknowledged + 1]).toContain(Number(first))
    expect((await adminOf(server.url, 'things').export()).size).toBe(Number(first) + 2)
  }
  expect(acknowledged).toBeGreaterThanOrEqual(3)
})

test('an upload that is cut off, or whose server is killed, leaves the old table', async () => {
  const server = await spawnServer(['--data', data])
  const staged = async () => (await readdir(join(data, 'staging'))).length
  const admin = adminOf(server.url, 'things')
  await admin.replace(numberedRows(2))
  for (const interruption of ['client', 'server']) {
    let source: ReadableStreamDefaultController
    const body = new ReadableStream({ start: (controller) => (source = controller) })
    source.enqueue(rowBytes(numberedRows(100_000)))
    const uploading = admin.send('PUT', '', body).catch(() => 'failed')
    await vi.waitUntil(staged, { timeout: 30_000 })
    if (interruption === 'server') await server.stop('SIGKILL')
    source.error(new Error('gone'))
    expect(await uploading).toBe('failed')
    if (interruption === 'client')
      await vi.waitUntil(async () => !(await staged()), { timeout: 30_000 })
  }
  const { url } = await spawnServer(['--data', data])
  expect((await adminOf(url, 'things').export()).size).toBe(2)
  expect(await staged()).toBe(0)
})

test('a full disk refuses writes, shows none of them, and keeps serving', async () => {
  // A mount namespace gives the server a small disk that goes away with it.
  const mount = `mount -t tmpfs -o size=6m tmpfs "$0" && exec "$@"`
  const wrapper = ['unshare', '--map-root-user', '--mount', 'sh', '-c', mount, data]
  const { url } = await spawnServer(['--data', data], wrapper)
  const admin = adminOf(url, 'things')
  const rows = (count: number, value: string) => numberedRows(count, () => value.padEnd(1000))
  await admin.replace(rows(1000, 'old'))
  const { client, wire } = await clientOf(url)
  await client.table('things').prepare()
  // These fill the disk, and are still taken once it is full.
  const { path, sent } = wire.last('/keys/')
  for (let count = 0; count < 20; count += 1) expect((await post(url + path, sent)).ok).toBe(true)

  const inPlace = [
    ...rows(999, 'new'),
    { key: 'key 999', delete: true },
    { key: 'added', value: '' },
  ]
  expect(await refusal(admin.batch(inPlace))).toEqual([507, 'DISK_FULL'])
  expect(await refusal(admin.batch(rows(3000, 'regrown')))).toEqual([507, 'DISK_FULL'])
  expect(await refusal(admin.replace(rows(3000, 'replaced')))).toEqual([507, 'DISK_FULL'])
  const values = textsOf(await client.table('things').getMany(['key 7', 'key 999', 'added']))
  expect(values.map((value) => value?.trim())).toEqual(['old', 'old', undefined])
  expect(await admin.export()).toEqual(
    new Map(rows(1000, 'old').map(({ key, value }) => [key, value])),
  )
})

test('SIGTERM lets a lookup under way finish, and then exits cleanly', async () => {
  const server = await spawnServer(['--data', data])
  await adminOf(server.url, 'things').replace(numberedRows(10))
  const { client, wire } = await clientOf(server.url)
  await client.table('things').get('key 1')
  const { path, sent, received } = wire.last('/lookup')
  const headers = { 'content-length': sent.length, expect: '100-continue' }
  const lookup = request(server.url + path, { method: 'POST', headers })
  await new Promise((resolve) => lookup.once('continue', resolve))
  const exited = server.stop('SIGTERM')
  await server.printed(/draining/)
  const response = await new Promise((resolve) => lookup.once('response', resolve).end(sent))
  expect(response.statusCode).toBe(200)
  expect(Buffer.concat(await response.toArray())).toHaveLength(received.length)
  expect(await exited).toBe(0)
  expect(server.output.stdout).toBe(`${server.url}\n`)
})

test('a taken or missing folder, a taken port and a table too large for memory stop the server', async () => {
  const server = await spawnServer(['--data', data])
  await adminOf(server.url, 'things').replace(numberedRows(100_000))
  const failure = async (...flags: string[]) => {
    const { exited, output } = startCli(['serve', '--port', '0', '--data', data, ...flags])
    expect(await exited).toBe(2)
    return output.stderr
  }
  expect(await failure()).toContain('DATA_FOLDER_IN_USE')
  const port = new URL(server.url).port
  const other = join(data, 'other')
  expect(await failure('--data', other)).toMatch(/BAD_DATA_FOLDER.*other does not exist/)
  await mkdir(other)
  expect(await failure('--data', other, '--port', port)).toContain('EADDRINUSE')
  await server.stop()
  expect(await failure('--table-memory', '1')).toMatch(/table things needs [\d,]+ MiB/)
})
