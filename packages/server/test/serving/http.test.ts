import { Writable } from 'node:stream'
import { connect } from '@blindkv/client-wasm'
import { blindkv, createServer } from '@blindkv/server'
import Fastify from 'fastify'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import {
  ADMIN_TOKEN,
  adminOf,
  metric,
  metricsText,
  numberedRows,
  recordingClient,
  refusal,
  removeFolder,
  startServer,
  type TestServer,
  temporaryFolder,
} from '../support/index.ts'

let server: TestServer
let logs = ''

beforeAll(async () => {
  const stream = new Writable({
    write(line, _encoding, done) {
      logs += line
      done()
    },
  })
  server = await startServer({ cors: ['https://app.example/'], logger: { level: 'debug', stream } })
  await server.table('things').replace(numberedRows(10))
})

afterAll(() => server?.close())

const ADMIN_ROUTES = [
  ['GET', '/metrics'],
  ['GET', '/v1/tables'],
  ['PUT', '/v1/tables/things'],
  ['DELETE', '/v1/tables/things'],
  ['GET', '/v1/tables/things/rows'],
  ['PUT', '/v1/tables/things/rows/k'],
  ['DELETE', '/v1/tables/things/rows/k'],
  ['POST', '/v1/tables/things/batch'],
]

test.each(ADMIN_ROUTES)('%s %s needs the token', async (method, path) => {
  for (const authorization of ['', 'Bearer ', `Bearer ${ADMIN_TOKEN}x`, ADMIN_TOKEN]) {
    const response = fetch(server.url + path, { method, headers: { authorization } })
    expect(await refusal(response)).toEqual([401, 'UNAUTHORIZED'])
  }
})

test.each([undefined, ''])('the admin routes are off when the token is %j', async (adminToken) => {
  const closed = await startServer({ adminToken })
  onTestFinished(closed.close)
  expect(await refusal(adminOf(closed.url, 'things').put('k', 'v'))).toEqual([
    403,
    'ADMIN_DISABLED',
  ])
})

test('malformed requests get coded errors', async () => {
  const admin = adminOf(server.url, 'things')
  const json = { 'content-type': 'application/json' }
  expect(await refusal(fetch(`${server.url}/nothing`))).toEqual([404, 'UNKNOWN_ROUTE'])
  expect(await refusal(admin.send('PUT', '/rows/%ff', 'v'))).toEqual([400, 'BAD_REQUEST'])
  for (const body of ['', '{', 'null', '[]', '{"writes":[null]}', '['.repeat(100_000)]) {
    expect(await refusal(admin.send('POST', '/batch', body, json))).toEqual([400, 'BAD_REQUEST'])
  }
  expect(await refusal(admin.send('POST', '/batch', Buffer.alloc(33 * 2 ** 20)))).toEqual([
    413,
    'BODY_TOO_LARGE',
  ])
  expect(await refusal(admin.send('PUT', '', 'a,b', { 'content-type': 'text/csv' }))).toEqual([
    400,
    'BAD_REQUEST',
  ])
  expect(await refusal(adminOf(server.url, 'a%2F..').replace([]))).toEqual([400, 'BAD_TABLE_NAME'])
  expect(await refusal(adminOf(server.url, 'none').send('GET', '/rows'))).toEqual([
    404,
    'UNKNOWN_TABLE',
  ])
})

test('tables are listed in full or in brief', async () => {
  const list = async (query: string) => {
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}` }
    return (await (await fetch(`${server.url}/v1/tables${query}`, { headers })).json()).tables
  }
  const settings = {
    name: 'things',
    engine: 'bucket',
    ignoreCase: false,
    kind: { name: 'values' },
    access: 'public',
  }
  expect(await list('?brief=true')).toEqual([settings])
  expect(await list('')).toMatchObject([{ ...settings, rows: 10, version: 1 }])
})

test('a body of undeclared length is read whole', async () => {
  const admin = adminOf(server.url, 'things')
  await admin.send('PUT', '/rows/streamed', new Blob(['one ', 'two ', 'three']).stream())
  expect((await admin.export()).get('streamed')).toBe('one two three')
})

test('CORS admits the listed origin alone', async () => {
  const allowed = async (origin: string) => {
    const headers = { origin, 'access-control-request-method': 'POST' }
    const response = await fetch(`${server.url}/v1/tables/things/lookup`, {
      method: 'OPTIONS',
      headers,
    })
    return response.headers.get('access-control-allow-origin')
  }
  expect(await allowed('https://app.example')).toBe('https://app.example')
  expect(await allowed('https://other.example')).toBeNull()
  const { headers } = await fetch(`${server.url}/v1/tables/none`, {
    headers: { origin: 'https://app.example' },
  })
  expect(headers.get('access-control-expose-headers')).toContain('retry-after')
})

test('health, readiness and OpenAPI answer without a token', async () => {
  expect((await fetch(`${server.url}/healthz`)).status).toBe(200)
  expect((await fetch(`${server.url}/readyz`)).status).toBe(200)
  const { paths } = await (await fetch(`${server.url}/openapi.json`)).json()
  for (const [method, path] of ADMIN_ROUTES) {
    const template = path.replace('things', '{table}').replace(/k$/, '{key}')
    expect(paths[template][method.toLowerCase()].security).toEqual([{ adminToken: [] }])
  }
  const lookup = paths['/v1/tables/{table}/lookup'].post
  expect(Object.keys(lookup.requestBody.content)).toEqual(['application/octet-stream'])
})

test('logs and metrics count lookups, and name no key, client or token', async () => {
  const { client, wire } = await recordingClient(server.url)
  onTestFinished(() => client.close())
  await adminOf(server.url, 'things').put('secret-key', 'secret-value')
  await client.table('things').getMany(['secret-key', 'secret-absent'])
  expect(await metric(server.url, 'blindkv_queries_total{table="things"}')).toBe(2)
  const lines = logs
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  expect(lines).toContainEqual(
    expect.objectContaining({ route: '/v1/tables/:table/lookup', status: 200 }),
  )
  const { keyId } = JSON.parse(Buffer.from(wire.last('/keys/').received).toString())
  const everything = logs + (await metricsText(server.url))
  expect(everything).not.toMatch(new RegExp(`secret|remoteAddress|${keyId}|${ADMIN_TOKEN}`))
})

test("the plugin uses the host's authentication, and leaves its routes alone", async () => {
  const data = await temporaryFolder()
  const app = Fastify()
  const intents = []
  app.post('/echo', async (request) => request.body)
  await app.register(blindkv, {
    data,
    prefix: '/private',
    authenticate: (request, intent) =>
      intents.push(intent) > 0 && request.headers['x-user'] === 'ann',
  })
  const url = await app.listen({ host: '127.0.0.1', port: 0 })
  const stranger = await connect(`${url}/private`, { keyStore: 'memory' })
  const member = await connect(`${url}/private`, {
    keyStore: 'memory',
    headers: { 'x-user': 'ann' },
  })
  onTestFinished(async () => {
    await Promise.all([stranger.close(), member.close(), app.close()])
    await removeFolder(data)
  })
  await app.blindkv.table('things').replace(numberedRows(3))
  await expect(stranger.table('things').get('key 1')).rejects.toMatchObject({
    code: 'UNAUTHORIZED',
  })
  expect(await member.table('things').getText('key 1')).toBe('value 1')
  expect(intents).toContainEqual({ action: 'read', table: 'things' })
  expect((await app.inject({ method: 'POST', url: '/echo', body: { a: 1 } })).json()).toEqual({
    a: 1,
  })
})

test('a data folder that has to be made is reported', async () => {
  const parent = await temporaryFolder()
  onTestFinished(() => removeFolder(parent))
  const lines = []
  const logger = { level: 'warn', stream: { write: (line: string) => lines.push(line) } }
  for (const _ of [1, 2]) await (await startServer({ data: `${parent}/new`, logger })).close()
  expect(lines).toEqual([expect.stringContaining(`${parent}/new`)])
})

test('a bad option is named', async () => {
  await expect(createServer({ threads: 0 })).rejects.toThrow(/option threads/)
  await expect(createServer({ cors: ['app.example'] })).rejects.toThrow(/give an origin/)
})
