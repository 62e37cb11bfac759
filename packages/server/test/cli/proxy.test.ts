import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { request } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { startCli, startServer, stopProcesses, type TestServer } from '../support/index.ts'
import { run } from './support.ts'

const KEYS = [
  ...['a/b', '/a//b/', 'a/../b', '...', 'x.json', '100%', '%2F', '%25é', 'a b+c', 'a?b=c&d#e;f'],
  ...['é', '日本語', '🔑', 'back\\slash', 'line\nbreak', '語'.repeat(21_845)],
]
const ONLY_IN_A_QUERY = ['.', '..']
const PASSWORDS = ['hunter2', ' spaced ', 'pässwörd', '{"a":1}', 'a=b&c=%41+', 'password=1']
const BINARY = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte))
const CHECK = '/tables/passwords/check-password'

let server: TestServer
let proxy: Awaited<ReturnType<typeof startProxy>>
let uploads = 0

async function startProxy(url: string, ...flags: string[]) {
  const command = startCli(['proxy', '--url', url, '--port', '0', ...flags])
  const own = await command.printed(/^http:\S+(?=\n)/)
  /** Sends the path as it is, which fetch would not. With a body, it is a POST. */
  async function ask(path: string, headers = {}, body?: string | Buffer) {
    const method = body === undefined ? 'GET' : 'POST'
    const [response] = await once(request(own, { path, method, headers }).end(body), 'response')
    const bytes = await buffer(response)
    const isJson = response.headers['content-type'].includes('json')
    return { status: response.statusCode, bytes, ...(isJson && JSON.parse(String(bytes))) }
  }
  return { ...command, url: own, ask }
}

const value = (text: string | Buffer) => ({ status: 200, bytes: Buffer.from(text) })
const ABSENT = { status: 404, absent: true }

beforeAll(async () => {
  server = await startServer()
  server.app.server.on('request', ({ url }) => url.startsWith('/v1/keys') && uploads++)
  const numbered = [...KEYS, ...ONLY_IN_A_QUERY].map((key, at) => ({ key, value: String(at) }))
  await server.table('odd').replace(numbered)
  const rows = [
    { key: 'binary', value: BINARY },
    { key: 'empty', value: '' },
  ]
  for (const access of ['public', 'known-keys', 'grants']) {
    await server.table(access).replace(rows, { access })
  }
  const hashes = PASSWORDS.map((password, index) => ({
    key: createHash('sha1').update(password).digest('hex').toUpperCase(),
    value: String(index + 1),
  }))
  await server.table('passwords').replace(hashes, { kind: 'passwords' })
  await server.table('hidden').replace(hashes, { kind: 'passwords', access: 'known-keys' })
  proxy = await startProxy(server.url)
})

afterAll(async () => {
  await stopProcesses()
  await server.close()
})

test('many callers at once share one upload of keys', async () => {
  const asked = Array.from({ length: 50 }, () => proxy.ask('/tables/public/rows/binary'))
  expect(await Promise.all(asked)).toEqual(Array(50).fill(value(BINARY)))
  expect(uploads).toBe(1)
})

test('any key is found, in the path and in the query', async () => {
  for (const [index, key] of [...KEYS, ...ONLY_IN_A_QUERY].entries()) {
    const encoded = encodeURIComponent(key)
    const paths = [`?${new URLSearchParams({ key })}`]
    if (KEYS.includes(key)) paths.push(`/${encoded}`, `/${encoded.replaceAll('%2F', '/')}`)
    for (const path of paths) {
      expect(await proxy.ask(`/tables/odd/rows${path}`), path).toEqual(value(String(index)))
    }
  }
  expect(await proxy.ask('/tables/odd/rows/e%CC%81')).toEqual(value(String(KEYS.indexOf('é'))))
  expect(await proxy.ask(`/tables/odd/rows/${'x'.repeat(100_000)}`)).toMatchObject(ABSENT)
})

test('a key that could be misread is refused, and not quoted', async () => {
  const paths = ['/', '/secret%', '/secret%FF', '/secret?', '/secret#b', '/secreté', '']
  const queries = ['?key=secret%', '?key=secret%FF', '?key=secret&key=b', '?key=secreté', '?k=a']
  for (const path of [...paths, ...queries]) {
    const { status, code, bytes } = await proxy.ask(`/tables/odd/rows${path}`)
    expect([status, code], path).toEqual([400, 'BAD_REQUEST'])
    expect(String(bytes)).not.toContain('secret')
  }
})

test.each(['public', 'known-keys', 'grants'])('a %s table gives exact bytes', async (access) => {
  const keys = ['binary', 'empty', 'nothing']
  const granted = access === 'grants' && (await server.table(access).grant({ keys }))
  const answers = keys.map((key, index) =>
    proxy.ask(`/tables/${access}/rows/${key}`, granted ? grantHeader(granted.grants[index]) : {}),
  )
  expect(await Promise.all(answers)).toMatchObject([value(BINARY), value(''), ABSENT])
})

const grantHeader = (grant: string) => ({ 'Blindkv-Grant': grant })

test('a missing, wrong or broken grant is not "absent"', async () => {
  const [forEmpty] = (await server.table('grants').grant({ keys: ['empty'] })).grants
  for (const [table, headers, status, code] of [
    ['grants', {}, 403, 'ACCESS_DENIED'],
    ['grants', grantHeader(forEmpty), 403, 'ACCESS_DENIED'],
    ['grants', grantHeader(forEmpty.slice(0, -9)), 400, 'BAD_GRANT'],
    ['public', grantHeader(forEmpty), 502, 'WRONG_ACCESS_MODE'],
  ]) {
    const answer = await proxy.ask(`/tables/${table}/rows/binary`, headers)
    expect(answer).toMatchObject({ status, code })
  }
})

test('the body is the password, whatever its type and with or without a line break', async () => {
  const types = ['application/json', 'application/x-www-form-urlencoded', 'text/xml', 'no type', '']
  for (const headers of [{}, ...types.map((type) => ({ 'content-type': type }))]) {
    for (const [index, password] of PASSWORDS.slice(0, -1).entries()) {
      expect(await proxy.ask(CHECK, headers, password)).toMatchObject({ count: index + 1 })
    }
  }
  for (const body of ['hunter2\n', 'hunter2\r\n', '\ufeffhunter2']) {
    expect(await proxy.ask(CHECK, {}, body)).toMatchObject({ count: 1 })
  }
  expect(await proxy.ask(CHECK, {}, 'Hunter2')).toMatchObject({ status: 200, count: 0 })
  const hidden = await proxy.ask('/tables/hidden/check-password', {}, 'hunter2')
  expect(hidden).toMatchObject({ count: 1 })
})

test('a password that is wrapped, missing or not UTF-8 does not pass as never seen', async () => {
  const form = new FormData()
  form.set('pw', 'hunter2')
  const json = new Blob(['{ "password": "hunter2" }'], { type: 'application/json' })
  const latin1 = Buffer.from('pässwörd', 'latin1')
  for (const body of [json, new URLSearchParams({ password: 'hunter2' }), form, latin1, '', null]) {
    const response = await fetch(proxy.url + CHECK, { method: 'POST', body })
    expect([response.status, (await response.json()).code]).toEqual([400, 'BAD_REQUEST'])
  }
  const plain = await proxy.ask(CHECK, { 'content-type': 'text/plain' }, 'password=1')
  expect(plain).toMatchObject({ count: PASSWORDS.length })
})

test('no failure is a 404, and no key or password is logged', async () => {
  const stopping = await startServer()
  await stopping.table('t').replace([{ key: 'a', value: 'b' }])
  const own = await startProxy(stopping.url)
  expect(await own.ask('/tables/t/rows/secret')).toMatchObject(ABSENT)
  for (const [path, body, status, code] of [
    ['/tables/nope/rows/secret', undefined, 502, 'UNKNOWN_TABLE'],
    [`/tables/${'t'.repeat(200)}/rows/secret`, undefined, 400, 'BAD_TABLE_NAME'],
    ['/tables/t/check-password', 'secret', 502, 'WRONG_KIND'],
    ['/tables/t/check-password', 'secret'.repeat(200_000), 413, 'BODY_TOO_LARGE'],
    ['/tables/t/check-password', undefined, 501, 'UNKNOWN_ROUTE'],
    ['/tables/t/rows/secret', 'secret', 501, 'UNKNOWN_ROUTE'],
    ['/v1/tables/t/rows/secret', undefined, 501, 'UNKNOWN_ROUTE'],
  ]) {
    expect(await own.ask(path, {}, body), path).toMatchObject({ status, code })
  }
  const astray = await startProxy(`${stopping.url}/wrong/prefix`)
  expect(await astray.ask('/tables/t/rows/a')).toMatchObject({ status: 502 })
  await stopping.close()
  const down = await own.ask('/tables/t/rows/secret')
  expect(down).toMatchObject({ status: 502, code: 'NETWORK_ERROR' })

  expect(await own.stop()).toBe(0)
  expect(own.output.stdout).toBe(`${own.url}\n`)
  expect(own.output.stderr).toContain('UNKNOWN_TABLE')
  expect(own.output.stderr).not.toContain('secret')
})

test('only programs on this machine are answered', async () => {
  expect(proxy.url).toMatch(/^http:\/\/127\.0\.0\.1:/)
  for (const headers of [
    { host: 'rebound.example' },
    { host: 'localhost.example:8789' },
    { origin: 'http://localhost:3000' },
    { origin: 'null' },
    { 'sec-fetch-site': 'cross-site' },
  ]) {
    const refused = { status: 403, code: 'CALLER_REFUSED' }
    expect(await proxy.ask('/tables/public/rows/empty', headers)).toMatchObject(refused)
    expect(await proxy.ask(CHECK, headers, 'hunter2')).toMatchObject(refused)
  }
  expect(await proxy.ask('/tables/public/rows/empty', { host: 'localhost:1' })).toEqual(value(''))
})

test('a port that is in use is named', async () => {
  const { code, stderr } = await run(['proxy', '--port', new URL(proxy.url).port])
  expect([code, stderr]).toEqual([2, expect.stringContaining('cannot listen on 127.0.0.1:')])
})

test('--header reaches the app, and its refusal is not "absent"', async () => {
  const guarded = await startServer({ authenticate: ({ headers }) => headers['x-key'] === 'k' })
  onTestFinished(guarded.close)
  await guarded.table('t').replace([{ key: 'a', value: 'b' }])
  const ask = async (header: string) =>
    (await startProxy(guarded.url, '--header', header)).ask('/tables/t/rows/a')
  expect(await ask('X-Key: k')).toEqual(value('b'))
  expect(await ask('X-Key: old')).toMatchObject({ status: 502, code: 'UNAUTHORIZED' })
})
