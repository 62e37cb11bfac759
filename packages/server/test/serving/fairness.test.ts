// Progress is counted in the requests that a flood gets answered meanwhile, and never in time.
import { LOOKUP_HEADER_BYTES } from '@blindkv/shared'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { Scheduler } from '../../src/lookups/scheduler.ts'
import {
  numberedRows,
  post,
  type Recording,
  recordingClient,
  removeFolder,
  spawnWorker,
  startNats,
  startServer,
  stopProcesses,
  type TestServer,
  temporaryFolder,
  textsOf,
  whileDoing,
} from '../support/index.ts'

describe.each(['one machine', 'a cluster'])('%s', (kind) => {
  let folder: string
  let server: TestServer
  let client: Recording['client']
  let ask: (address: string, count: number, signal?: AbortSignal) => Promise<number>

  beforeAll(async () => {
    folder = await temporaryFolder()
    const url = kind === 'a cluster' && (await startNats(folder)).url
    const cluster = url && { nats: { url }, shards: 2 }
    server = await startServer({ threads: 1, trustProxy: '127.0.0.1', ...cluster })
    if (url) await Promise.all([0, 1].map((shard) => spawnWorker(url, shard)))
    await server.table('t').replace(numberedRows(20_000, () => '0'.repeat(100)))
    const recording = await recordingClient(server.url)
    client = recording.client
    await client.table('t').get('key 1')
    const { path, sent } = recording.wire.last('/lookup')
    ask = async (address, count, signal) => {
      const more = Array(count - 1).fill(sent.subarray(LOOKUP_HEADER_BYTES))
      const init = { headers: { 'x-forwarded-for': address }, signal }
      const response = await post(server.url + path, Buffer.concat([sent, ...more]), init)
      await response.arrayBuffer()
      return response.status
    }
  })

  afterAll(async () => {
    await client.close()
    await server.close()
    await stopProcesses()
    await removeFolder(folder)
  })

  test.each([
    { requests: 75, count: 16, most: 15 },
    { requests: 2, count: 256, most: 0 },
  ])('a lookup and a put pass $requests requests of $count', async ({ requests, count, most }) => {
    const submit = vi.spyOn(Scheduler.prototype, 'submit')
    const leaving = new AbortController()
    onTestFinished(() => {
      submit.mockRestore()
      leaving.abort()
    })
    const statuses: number[] = []
    const answered = () => statuses.filter((status) => status === 200).length
    for (let request = 0; request < requests; request += 1) {
      ask('192.0.2.1', count, leaving.signal).then(
        (status) => statuses.push(status),
        () => {},
      )
    }
    await vi.waitUntil(() => submit.mock.calls.length === requests, { timeout: 60_000 })
    const before = answered()
    expect(await ask('192.0.2.2', 1)).toBe(200)
    await server.table('t').put('beside', 'a flood')
    expect(answered() - before).toBeLessThanOrEqual(most)
    expect(statuses.length).toBeLessThan(requests)
  })

  test('under a stream of writes a long request ends, with one version of every row', async () => {
    const keys = Array.from({ length: 96 }, (_, index) => `key ${index % 8}`)
    let acknowledged = 0
    const write = async () => {
      const value = `${acknowledged + 1}`.padStart(100, '0')
      await server.table('t').batch(keys.slice(0, 8).map((key) => ({ key, value })))
      acknowledged += 1
    }
    await write()
    const reading = client.table('t').getMany(keys)
    await whileDoing(reading, write)
    const versions = new Set(textsOf(await reading).map(Number))
    expect(versions.size).toBe(1)
    const [version] = versions
    expect(version).toBeGreaterThanOrEqual(1)
    expect(acknowledged - version).toBeGreaterThan(3)
  })
})
