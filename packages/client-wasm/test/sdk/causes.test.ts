import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { BlindKvError } from '@blindkv/shared'
import { expect, onTestFinished, test } from 'vitest'
import { DamagedInTransit } from '../../src/crypto/checks.ts'
import { connect } from '../../src/node.ts'
import { coded, refusal, useServer, watchedClient } from './harness.ts'
import { mock } from './mock.ts'

const server = useServer()
const WASM = new URL('../../dist/seal.wasm', import.meta.url)

async function lookUpApple(url, options) {
  const client = await connect(url, options)
  onTestFinished(() => client.close())
  return client
    .table('fruit')
    .getText('apple')
    .catch((error) => error)
}

test.each([
  [401, 'UNAUTHORIZED', 'wants credentials'],
  [403, 'UNAUTHORIZED', 'does not allow'],
  [404, 'UNEXPECTED_RESPONSE', 'Check that the URL'],
  [413, 'BODY_TOO_LARGE', 'client_max_body_size'],
  [429, 'RATE_LIMITED', 'limits the rate'],
  [500, 'UNEXPECTED_RESPONSE', 'see its log'],
  [502, 'SERVER_UNREACHABLE', 'check that it is running'],
  [504, 'SERVER_UNREACHABLE', "proxy's timeout"],
])("a proxy's %i to an upload is %s", async (status, code, advice) => {
  const proxy = await mock(async (request, response) => {
    if (request.method === 'GET') response.end(await (await fetch(server.url + request.url)).text())
    else response.writeHead(status, { 'content-type': 'text/html' }).end('<h1>No</h1>')
  })
  const error = await lookUpApple(proxy)
  expect(error).toMatchObject({ ...coded(code), status, message: expect.stringContaining(advice) })
  expect(error.message.includes('URL')).toBe(status === 404)
})

test("an app's own words and its sign-in page are named", async () => {
  const app = await mock(({ url }, response) => {
    if (url.startsWith('/json')) response.writeHead(401).end('{"message":"token expired"}')
    else if (url.startsWith('/sign-in')) response.setHeader('content-type', 'text/html').end('<p>')
    else response.writeHead(302, { location: '/sign-in?state=secret' }).end()
  })
  expect((await lookUpApple(`${app}/json`)).message).toContain('401 ("token expired")')
  expect((await lookUpApple(app)).message).toContain(`redirects to the web page ${app}/sign-in. `)
})

test("the server's own refusals carry their status, and other errors none", async () => {
  const { client, fruit, tamper } = await watchedClient(server.url)
  await expect(client.table('nothing').get('a')).rejects.toMatchObject({ status: 404 })
  tamper('manifest', () => refusal(429, 'RATE_LIMITED', { 'retry-after': '3600' }))
  await expect(fruit.get('apple')).rejects.toMatchObject({ status: 429 })
  expect(await fruit.get(7).catch((error) => error)).not.toHaveProperty('status')
})

test('instanceof holds across the built packages, and not for a subclass', async () => {
  const sdk = await import('../../dist/node.js')
  const built = await import('../../../server/dist/index.js')
  expect(sdk.BlindKvError).not.toBe(built.BlindKvError)
  expect(new sdk.BlindKvError('CLOSED') instanceof built.BlindKvError).toBe(true)
  expect(new built.BlindKvError('BUSY') instanceof sdk.BlindKvError).toBe(true)
  for (const other of [undefined, null, 'text', Object.assign(new Error(), coded('BUSY'))]) {
    expect(other instanceof sdk.BlindKvError).toBe(false)
  }
  expect(new BlindKvError('BAD_REPLY') instanceof DamagedInTransit).toBe(false)
  expect(new DamagedInTransit('cut') instanceof DamagedInTransit).toBe(true)
})

test('wasmUrl may be a path, a file or an address, and a bad one names its fault', async () => {
  const wasm = readFileSync(WASM)
  const files = await mock(({ url }, response) => {
    response.setHeader('content-type', 'application/wasm')
    if (url === '/cut') response.write(wasm.subarray(0, 9000), () => response.destroy())
    else response.end(url === '/short' ? wasm.subarray(0, 9000) : wasm)
  })
  for (const wasmUrl of [WASM, fileURLToPath(WASM), files]) {
    expect(await lookUpApple(server.url, { wasmUrl })).toBe('red')
  }
  for (const [wasmUrl, code, cause] of [
    ['missing.wasm', 'WASM_UNAVAILABLE', /ENOENT.*missing.wasm/],
    [import.meta.url, 'WASM_UNAVAILABLE', /is damaged/],
    [`${files}/short`, 'WASM_UNAVAILABLE', /is damaged/],
    [`${files}/cut`, 'NETWORK_ERROR', /broke off/],
  ]) {
    const expected = { ...coded(code), message: expect.stringMatching(cause) }
    expect(await lookUpApple(server.url, { wasmUrl })).toMatchObject(expected)
  }
})

test('a headers function is asked before each request, and again for a retry', async () => {
  let asked = 0
  const headers = async () => ({ authorization: `Bearer ${++asked}` })
  const { fruit, tamper, requests } = await watchedClient(server.url, { headers })
  tamper('lookup', () => refusal(503, 'BUSY', { 'retry-after': '0' }))
  expect(await fruit.getText('apple')).toBe('red')
  const sent = requests.map(({ init }) => init.headers.get('authorization'))
  expect(sent).toEqual(['Bearer 1', 'Bearer 2', 'Bearer 3', 'Bearer 4'])
})

test('headers that fail are no network error, and their values stay out of the message', async () => {
  const cause = new Error('signed out')
  const thrown = await lookUpApple(server.url, { headers: () => Promise.reject(cause) })
  expect(thrown).toMatchObject({ ...coded('HEADERS_FAILED'), cause })
  const invalid = await lookUpApple(server.url, { headers: { authorization: 'secret\nline' } })
  expect(invalid).toMatchObject(coded('HEADERS_FAILED'))
  expect(invalid.message).not.toContain('secret')
})
