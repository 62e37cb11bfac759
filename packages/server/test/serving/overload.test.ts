import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { evaluationKeyBytes, LOOKUP_HEADER_BYTES, replyBytes } from '@blindkv/shared'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Pool } from '../../src/addon/pool.ts'
import {
  metric,
  numberedRows,
  post,
  recordingClient,
  refusal,
  startServer,
} from '../support/index.ts'

const PATIENCE = { timeout: 30_000 }

/** A server with one table, and a real lookup that tests can send again. */
async function setUp(options = {}, rows = 100) {
  const server = await startServer({ threads: 1, ...options })
  const { client, wire } = await recordingClient(server.url)
  onTestFinished(async () => {
    await client.close()
    await server.close()
  })
  await server.table('things').replace(numberedRows(rows))
  const table = client.table('things')
  await table.get('key 1')
  const { path, sent } = wire.last('/lookup')
  const body = (count: number) =>
    Buffer.concat([sent, ...Array(count - 1).fill(sent.subarray(LOOKUP_HEADER_BYTES))])
  const ask = (count = 1, init?: RequestInit) => post(server.url + path, body(count), init)
  const upload = () => post(`${server.url}/v1/keys/bucket`, wire.last('/keys/').sent)
  const waiting = (lane: string) => metric(server.url, `blindkv_queue_requests{lane="${lane}"}`)
  return { server, client, table, wire, ask, upload, waiting }
}

test('the rate limit counts keys, for each client behind a trusted proxy', async () => {
  const { ask } = await setUp({ rateLimit: 10, trustProxy: '127.0.0.1' })
  const from = (address: string) => ({ headers: { 'x-forwarded-for': address } })
  expect((await ask(10, from('2001:db8::1'))).status).toBe(200)
  const refused = await ask(1, from('2001:db8::2'))
  expect(await refusal(refused)).toEqual([429, 'RATE_LIMITED'])
  expect(Number(refused.headers.get('retry-after'))).toBeGreaterThan(1)
  expect((await ask(1, from('192.0.2.1'))).status).toBe(200)
  expect(await refusal(ask(11, from('192.0.2.2')))).toEqual([413, 'TOO_MANY_KEYS'])
})

test('X-Forwarded-For is ignored unless the proxy is trusted', async () => {
  const { ask } = await setUp({ rateLimit: 1 })
  expect((await ask(1, { headers: { 'x-forwarded-for': '192.0.2.1' } })).status).toBe(429)
})

test('a full queue refuses, and a client that leaves frees its place', async () => {
  const { server, ask, waiting } = await setUp({ maxQueue: 2 }, 50_000)
  expect(await refusal(ask(257))).toEqual([413, 'TOO_MANY_KEYS'])
  const leaving = new AbortController()
  let finished = 0
  const long = [1, 2, 3].map(() =>
    ask(256, { signal: leaving.signal }).then(
      () => (finished += 1),
      () => {},
    ),
  )
  await vi.waitUntil(async () => (await waiting('bucket')) === 2, PATIENCE)
  const refused = await ask(17)
  expect(await refusal(refused)).toEqual([503, 'BUSY'])
  expect(refused.headers.get('retry-after')).toMatch(/^\d+$/)
  leaving.abort()
  await Promise.all(long)
  expect(finished).toBe(0)
  await vi.waitUntil(async () => (await waiting('bucket')) === 0, PATIENCE)
  const [{ layout }] = await server.app.blindkv.tables()
  expect((await (await ask(17)).arrayBuffer()).byteLength).toBe(replyBytes(layout, 17))
  const held = () => metric(server.url, 'blindkv_in_flight_bytes{kind="lookups bucket"}')
  await vi.waitUntil(async () => (await held()) === 0, PATIENCE)
})

test('waiting lookups share a job, and a bad one fails alone', async () => {
  const { server, wire, ask } = await setUp({}, 20_000)
  const { path, sent } = wire.last('/lookup')
  const calls = vi.spyOn(Pool.prototype, 'callFor')
  onTestFinished(() => calls.mockRestore())
  const bad = sent.slice().fill(255, sent.length - 64)
  const responses = [ask(16), ask(), ask(), post(server.url + path, bad), ask(), ask(), ask()]
  const statuses = (await Promise.all(responses)).map(({ status }) => status)
  expect(statuses).toEqual([200, 200, 200, 400, 200, 200, 200])
  expect(calls.mock.calls.filter(([, name]) => name === 'answer').length).toBeLessThan(
    responses.length,
  )
})

test('equality jobs and uploads neither delay nor evict bucket clients', async () => {
  const options = { keyMemoryBytes: 16 * 2 ** 20, keyDiskBytes: 16 * 2 ** 20 }
  const { server, client, table, wire, waiting } = await setUp(options)
  await server.table('slow').replace(numberedRows(5), { engine: 'equality' })
  await client.table('slow').get('key 1')
  const slow = wire.last('/slow/lookup')
  const leaving = new AbortController()
  const jobs = Array.from({ length: 8 }, () =>
    post(server.url + slow.path, slow.sent, { signal: leaving.signal }),
  )
  await vi.waitUntil(async () => (await waiting('equality')) >= 5, PATIENCE)
  expect(await table.getText('key 2')).toBe('value 2')
  expect(await waiting('equality')).toBeGreaterThan(0)
  leaving.abort()
  await Promise.allSettled(jobs)

  const keys = wire.last('/keys/equality')
  for (let count = 0; count < 2; count += 1) await post(server.url + keys.path, keys.sent)
  expect(await wire.during(() => table.get('key 3'))).toHaveLength(1)
})

test('a flood of uploads stays within memory and disk, and its victims recover', async () => {
  const keyMemoryBytes = 4 * 2 ** 20
  const keyDiskBytes = 8 * evaluationKeyBytes('bucket')
  const { server, table, wire, upload } = await setUp({ keyMemoryBytes, keyDiskBytes })
  const statuses = async () =>
    (await wire.during(() => table.get('key 2'))).map(({ status }) => status)
  for (let count = 0; count < 7; count += 1) await upload()
  expect(await statuses()).toEqual([200])
  await Promise.all(Array.from({ length: 40 }, upload))
  const used = await metric(server.url, 'blindkv_memory_bytes{use="keys bucket"}')
  expect(used).toBeGreaterThan(0)
  expect(used).toBeLessThanOrEqual(keyMemoryBytes)
  const files = () => readdir(join(server.data, 'keys', 'bucket'))
  await vi.waitUntil(async () => (await files()).length === 8, PATIENCE)
  expect(await statuses()).toEqual([410, 200, 200])
})

test('evaluation keys expire from memory and disk', async () => {
  const { server, table, ask } = await setUp({ keyLifetimeSeconds: 3 })
  const files = () => readdir(join(server.data, 'keys', 'bucket'))
  await vi.waitUntil(async () => (await files()).length === 0, PATIENCE)
  expect(await refusal(ask())).toEqual([410, 'UNKNOWN_EVALUATION_KEYS'])
  expect(await table.getText('key 2')).toBe('value 2')
})

test('crashed worker threads are replaced', async () => {
  const calls = vi.spyOn(Pool.prototype, 'callFor')
  onTestFinished(() => calls.mockRestore())
  const { server, table, ask } = await setUp({}, 20_000)
  const piscina = calls.mock.contexts[0].threads
  const running = ask(64)
  await vi.waitUntil(() => calls.mock.calls.filter(([, name]) => name === 'answer').length > 1, {
    ...PATIENCE,
    interval: 1,
  })
  await Promise.all(piscina.threads.map((thread) => thread.terminate()))
  expect(await refusal(running)).toEqual([503, 'JOB_LOST'])
  await server.table('things').put('key 1', 'after')
  expect(await table.getText('key 1')).toBe('after')
})
