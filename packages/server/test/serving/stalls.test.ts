import { randomBytes } from 'node:crypto'
import { request } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { evaluationKeyBytes, LOOKUP_HEADER_BYTES } from '@blindkv/shared'
import Fastify from 'fastify'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import {
  AS_ADMIN,
  adminOf,
  BINARY,
  bareConnection,
  numberedRows,
  post,
  recordingClient,
  refusal,
  rowBytes,
  startServer,
} from '../support/index.ts'

const PATIENCE = { timeout: 30_000 }
const MEBIBYTE = 2 ** 20
const IMPORT = { ...AS_ADMIN, ...BINARY, 'content-length': 100 * MEBIBYTE }
const from = (address: string) => ({ 'x-forwarded-for': address })

/** The plugin in an app that sets no timeout of its own, and a real lookup to send again. */
async function setUp(idleSeconds: number, rows = numberedRows(100)) {
  const server = await startServer({ threads: 1, idleSeconds }, Fastify({ trustProxy: true }))
  const { client, wire } = await recordingClient(server.url)
  onTestFinished(async () => {
    await client.close()
    server.app.server.closeAllConnections()
    await server.close()
  })
  await server.table('things').replace(rows)
  await client.table('things').get('key 1')
  const { path, sent, received } = wire.last('/lookup')
  const lookup = (count: number) =>
    Buffer.concat([sent, ...Array(count - 1).fill(sent.subarray(LOOKUP_HEADER_BYTES))])
  const held = async (kind = 'lookups bucket') => {
    const { values } = await server.app.blindkv.metrics
      .getSingleMetric('blindkv_in_flight_bytes')
      .get()
    return values.find(({ labels }) => labels.kind === kind)?.value ?? 0
  }
  const open = () => bareConnection(server.url)
  return { ...server, client, path, lookup, replyBytes: received.length, held, open }
}

/** Enough that neither a reply of 32 nor an export fits in a socket's buffers. */
const longRows = () => numberedRows(100, () => randomBytes(2 ** 17).toString('hex'))

describe('deadlines', () => {
  test('every body that stalls or trickles is cut off, and leaves nothing behind', async () => {
    const { url, path, lookup, held, open } = await setUp(1)
    const length = { 'content-length': lookup(9).length }
    const requests = () => [
      open().request(`POST ${path}`, length),
      open().request(`POST ${path}`, length, lookup(8)),
      open().request(`POST ${path}`, length, Buffer.alloc(1000)),
      open().request('POST /v1/keys/bucket', { 'content-length': evaluationKeyBytes('bucket') }),
      open().request('POST /v1/tables/things/evaluate', { 'content-length': 4096 }),
      open().request('POST /v1/tables/things/batch', { ...AS_ADMIN, ...length }),
      open().request('PUT /v1/tables/things', IMPORT, rowBytes(numberedRows(60_000))),
    ]
    const connections = [...requests(), ...requests().map((one) => one.trickle())]
    for (const answer of await Promise.all(connections.map((one) => one.untilClosed()))) {
      expect(answer).toMatch(/^HTTP\/1.1 400 .*too slowly/s)
    }
    expect(await held()).toBe(0)
    expect((await adminOf(url, 'things').export()).size).toBe(100)
  })

  test('so is the rest of a body that was refused', async () => {
    const { open } = await setUp(1)
    const refused = open().request('POST /v1/tables/things/batch', { 'content-length': MEBIBYTE })
    expect(await refused.trickle().untilClosed()).toMatch(/^HTTP\/1.1 401/)
  })

  test("and, in blindkv's own server, a head and a body for any other path", async () => {
    const server = await startServer({ idleSeconds: 1 })
    onTestFinished(server.close)
    const open = () => bareConnection(server.url)
    const json = { 'content-type': 'application/json', 'content-length': 100_000 }
    const head = open()
    head.socket.write('GET /healthz HTTP/1.1\r\nname: ')
    const connections = [
      open(),
      head.trickle(),
      open().request('POST /nothing', json).trickle(),
      open().request('GET /healthz', json).trickle(),
    ]
    const answers = await Promise.all(connections.map((one) => one.untilClosed()))
    expect(answers.map((answer) => answer.split(' ')[1])).toEqual(['408', '408', '404', '200'])
  })

  test('replies and exports that are not read are dropped', async () => {
    const { app, path, lookup, held, open } = await setUp(1, longRows())
    const body = lookup(32)
    const length = { 'content-length': body.length }
    const ended = []
    app.server.on('request', ({ socket }) => socket.once('close', () => ended.push(socket)))
    const reader = open().request(`POST ${path}`, length, body)
    // A response that waits behind another on its connection holds room too.
    reader.request(`POST ${path}`, length, body)
    const exporter = open().request('GET /v1/tables/things/rows', AS_ADMIN)
    await vi.waitUntil(async () => ended.length === 3 && (await held()) === 0, PATIENCE)
    expect(await exporter.untilClosed()).not.toMatch(/\r\n0\r\n\r\n$/)
  })

  test('a slow link takes as long as it needs, both ways', async () => {
    const { url, path, lookup, replyBytes } = await setUp(1, longRows())
    async function slowly(method: string, path: string, body: Uint8Array) {
      const headers = { ...AS_ADMIN, ...BINARY, 'content-length': body.length }
      const sending = request(url + path, { method, headers })
      const answered = new Promise((resolve) => sending.once('response', resolve))
      const step = Math.max(Math.ceil(body.length / 30), 1000)
      for (let start = 0; start < body.length; start += step) {
        sending.write(body.subarray(start, start + step))
        await sleep(100)
      }
      sending.end()
      const response = await answered
      let length = 0
      for await (const piece of response) {
        length += piece.length
        await sleep(piece.length / 6000)
      }
      return [response.statusCode, length]
    }
    const [looked, imported, exported] = await Promise.all([
      slowly('POST', path, lookup(32)),
      slowly('PUT', '/v1/tables/other', rowBytes(numberedRows(1000))),
      slowly('GET', '/v1/tables/things/rows', Buffer.of()),
    ])
    expect(looked).toEqual([200, 32 * replyBytes])
    expect(imported[0]).toBe(200)
    expect(exported).toEqual([200, rowBytes(longRows()).length])
  })
})

describe('shares', () => {
  test("a lookup's body is bounded by its layout, and an earlier layout is stale", async () => {
    const { url, table, path, lookup, held, open } = await setUp(600)
    const huge = { 'content-length': 128 * MEBIBYTE, connection: 'close' }
    const answer = await open().request(`POST ${path}`, huge, lookup(1)).untilClosed()
    expect(answer).toMatch(/^HTTP\/1.1 413 .*TOO_MANY_KEYS/s)

    await table('things').replace(numberedRows(3))
    const long = Buffer.concat([lookup(1)], 64 * MEBIBYTE)
    const stalled = open().request(`POST ${path}`, huge, long)
    await new Promise((resolve) => stalled.socket.write('a', resolve))
    expect(await held()).toBe(0)
    expect(await refusal(post(url + path, long))).toEqual([409, 'STALE_MANIFEST'])
  })

  async function stallUploads(server, addresses: string[]) {
    const length = evaluationKeyBytes('equality-simd')
    const body = Buffer.alloc(length - 1)
    for (const address of addresses) {
      const headers = { 'content-length': length, ...from(address) }
      const { socket } = server.open().request('POST /v1/keys/equality-simd', headers, body)
      await new Promise((resolve) => socket.write('', resolve))
    }
    return (address: string) =>
      post(`${server.url}/v1/keys/equality-simd`, Buffer.alloc(length), { headers: from(address) })
  }

  test("one client's stalled key uploads leave room for another's", async () => {
    const server = await setUp(600)
    const upload = await stallUploads(server, Array(10).fill('192.0.2.1'))
    expect(await refusal(upload('192.0.2.1'))).toEqual([503, 'BUSY'])
    expect((await upload('192.0.2.2')).status).toBe(200)
  })

  test('stalled uploads from many addresses give way long before their deadline', async () => {
    const server = await setUp(20)
    const addresses = Array.from({ length: 10 }, (_, index) => `192.0.2.${index}`)
    const upload = await stallUploads(server, addresses)
    await sleep(4000)
    expect((await upload('192.0.2.99')).status).toBe(200)
  })

  test.each([
    ['four at the same address', '127.0.0.1', 4],
    ['any number at another', '192.0.2.1', 12],
  ])('silent imports and paused exports block no others: %s', async (_, address, count) => {
    const { url, open } = await setUp(600, longRows())
    for (let index = 0; index < count; index += 1) {
      open().request(`PUT /v1/tables/silent${index}`, { ...IMPORT, ...from(address) })
      open().request('GET /v1/tables/things/rows', { ...AS_ADMIN, ...from(address) })
    }
    await sleep(300)
    const admin = adminOf(url, 'other')
    expect((await admin.replace(numberedRows(3))).status).toBe(200)
    expect((await admin.export()).size).toBe(3)
  })
})
