import { LOOKUP_HEADER_BYTES } from '@blindkv/shared'
import Fastify from 'fastify'
import { expect, onTestFinished, test } from 'vitest'
import {
  ADMIN_TOKEN,
  adminOf,
  numberedRows,
  post,
  recordingClient,
  refusal,
  startCli,
  startServer,
} from '../support/index.ts'

async function setUp(options = {}, host = undefined) {
  const server = await startServer({ threads: 1, ...options }, host)
  onTestFinished(server.close)
  await server.table('things').replace(numberedRows(3))
  return server
}

const from = (address?: string) => (address ? { 'x-forwarded-for': address } : {})

async function tryToken(url: string, token: string, address?: string) {
  const headers = { authorization: `Bearer ${token}`, ...from(address) }
  return (await fetch(`${url}/v1/tables`, { headers })).status
}

test('after ten wrong tokens the right one fails too, from that address alone', async () => {
  const { url } = await setUp({ rateLimit: undefined, trustProxy: '127.0.0.1' })
  const statuses = async (token: string) => {
    const tries = Array.from({ length: 30 }, () => tryToken(url, token, '192.0.2.1'))
    return (await Promise.all(tries)).sort()
  }
  expect(await statuses(ADMIN_TOKEN)).toEqual(Array(30).fill(200))
  expect(await statuses('')).toEqual(Array(30).fill(401))
  expect(await statuses('guess')).toEqual([...Array(10).fill(401), ...Array(20).fill(429)])
  expect(await tryToken(url, ADMIN_TOKEN, '192.0.2.1')).toBe(429)
  expect(await tryToken(url, ADMIN_TOKEN, '192.0.2.2')).toBe(200)
})

test("guesses through a proxy that is not trusted do not lock out the proxy's machine", async () => {
  const { url } = await setUp({ rateLimit: undefined })
  for (let count = 0; count < 11; count += 1) await tryToken(url, 'guess', `192.0.2.${count}`)
  expect(await tryToken(url, ADMIN_TOKEN, '192.0.2.99')).toBe(429)
  expect(await tryToken(url, ADMIN_TOKEN)).toBe(200)
})

test('ports, brackets and junk in X-Forwarded-For make no new client', async () => {
  const { url } = await setUp({ rateLimit: 1, trustProxy: '127.0.0.1' })
  for (const spellings of [
    ['192.0.2.1', '192.0.2.1:1', '192.0.2.1:2', '::ffff:192.0.2.1', '[::ffff:c000:201]:3'],
    ['2001:db8::1', '[2001:db8::2]', '[2001:DB8::3]:80', '2001:db8::4%eth0'],
    ['unknown', '_hidden', '12345', '[', '192.0.2.7:x', undefined],
  ]) {
    const statuses = []
    for (const address of spellings) {
      statuses.push((await fetch(`${url}/v1/tables/things`, { headers: from(address) })).status)
    }
    expect(statuses).toEqual([200, ...Array(spellings.length - 1).fill(429)])
  }
})

test('refused lookups cost nothing, until they are five times the limit', async () => {
  const { url } = await setUp({ rateLimit: 4, trustProxy: '127.0.0.1' })
  const { client, wire } = await recordingClient(url)
  onTestFinished(() => client.close())
  await client.table('things').getMany(['a', 'b', 'c', 'd'])
  const { path, sent } = wire.last('/lookup')
  const ask = async (body: Uint8Array, address: string) =>
    (await post(url + path, body, { headers: from(address) })).status
  const stale = sent.slice().fill(0, 0, 16)
  const unknownKeys = sent.slice().fill(0, 16, LOOKUP_HEADER_BYTES)
  const tooMany = Buffer.concat([sent, sent.subarray(LOOKUP_HEADER_BYTES)])
  const badQuery = sent.slice().fill(255, sent.length - 64)

  for (let round = 0; round < 5; round += 1) {
    expect(await ask(stale, '192.0.2.1')).toBe(409)
    expect(await ask(unknownKeys, '192.0.2.1')).toBe(410)
    expect(await ask(tooMany, '192.0.2.1')).toBe(413)
  }
  expect([await ask(sent, '192.0.2.1'), await ask(sent, '192.0.2.1')]).toEqual([200, 429])

  for (let count = 0; count < 24; count += 1) expect(await ask(stale, '192.0.2.2')).toBe(409)
  expect(await ask(stale, '192.0.2.2')).toBe(429)
  expect([await ask(badQuery, '192.0.2.3'), await ask(sent, '192.0.2.3')]).toEqual([400, 429])
})

test('`authenticate` admits with true and nothing else', async () => {
  let verdict: unknown
  const { app } = await setUp({ authenticate: async () => verdict })
  for (verdict of [true, false, undefined, null, 1, 'false', {}, new Error('no')]) {
    expect((await app.inject('/v1/tables/things')).statusCode).toBe(verdict === true ? 200 : 401)
  }
})

test('nothing without a token shows the writes to a grants table', async () => {
  const { url, table } = await setUp({ epochSeconds: 0 })
  await table('prices').replace(numberedRows(10), { access: 'grants' })
  const paths = ['metrics', 'readyz', 'healthz', 'openapi.json', 'v1/tables', 'v1/tables/prices']
  const look = async (path: string) => {
    const response = await fetch(`${url}/${path}`)
    return [{ ...Object.fromEntries(response.headers), date: '' }, await response.text()]
  }
  const before = await Promise.all(paths.map(look))
  await adminOf(url, 'prices').put('key 1', 'changed')
  expect(await Promise.all(paths.map(look))).toEqual(before)
})

test('a key that a URL would lose is refused, and a batch takes it', async () => {
  const routerOptions = { ignoreTrailingSlash: true, ignoreDuplicateSlashes: true }
  for (const host of [undefined, Fastify({ routerOptions })]) {
    const { url } = await setUp({}, host)
    const admin = adminOf(url, 'things')
    const keys = ['', '.', '..', 'a', 'a/', 'a/b']
    await admin.batch(keys.map((key) => ({ key, value: `was ${key}` })))
    const before = await admin.export()
    expect(keys.map((key) => before.get(key))).toEqual(keys.map((key) => `was ${key}`))
    for (const key of ['', '.', '..', '%2e', '%2E%2e', 'a/.', 'a/b/..', 'a?b', '.?b']) {
      for (const method of ['PUT', 'DELETE']) {
        const [status] = await refusal(admin.send(method, `/rows/${key}`, Buffer.of()))
        expect([400, 404], `${method} ${key}`).toContain(status)
      }
    }
    expect(await admin.export()).toEqual(before)
    for (const key of ['a/', 'a/../b', 'a?b', '%2e', 'a//b', '... é+;#']) {
      await admin.put(key, 'new')
      expect((await admin.export()).get(key)).toBe('new')
    }
  }
})

test('the CLI sends no path with dots for a name', async () => {
  const { url } = await setUp()
  for (const command of [
    ['grant', '..', 'key'],
    ['group', '.', 'gold', '--delete'],
    ['epoch', '..'],
  ]) {
    const { exited, output } = startCli([...command, '--url', url])
    expect([await exited, output.stderr]).toEqual([2, expect.stringContaining('BAD_TABLE_NAME')])
  }
})
