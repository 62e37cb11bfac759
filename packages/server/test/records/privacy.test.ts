import { FORMAT, LOOKUP_HEADER_BYTES } from '@blindkv/shared'
import { afterAll, afterEach, expect, test } from 'vitest'
import { checksumOf } from '../../../client-wasm/src/crypto/checks.ts'
import { recordingClient, startServer } from '../support/index.ts'
import { ARTICLES, articles, rowsOf, word } from './corpus.ts'

const server = await startServer()
const { client, wire } = await recordingClient(server.url)
afterAll(() => client.close().then(server.close))
afterEach(() => {
  wire.damage = undefined
})

await server.table('t').replace(rowsOf(await articles(4200)), { kind: ARTICLES })
const table = client.table('t')
await table.search('first')

/** What a call gave, and all that the server saw of it. */
async function observe(call: () => Promise<unknown>) {
  let outcome: unknown
  const exchanges = await wire.during(async () => {
    outcome = await call().catch(({ code }) => code)
  })
  const seen = exchanges.map(({ path, sent, received }) => [path, sent.length, received.length])
  return { outcome, seen }
}

/** Changes the next reply, and gives it the checksum that a hostile server would. */
function spoilNext(change: (body: Uint8Array) => void) {
  wire.damage = (reply) => {
    wire.damage = undefined
    const body = reply.subarray(0, -FORMAT.checksumBytes)
    change(body)
    reply.set(
      checksumOf(wire.last('/lookup').sent.subarray(LOOKUP_HEADER_BYTES), body),
      body.length,
    )
    return reply
  }
}

const search = (words: string, options = {}) => table.search(words, { limit: 2, ...options })
const find = (where: object) => table.find({ where, limit: 2 })

test('traffic is the same for every question with one limit, even one that the table refuses', async () => {
  const many = Array.from({ length: 500 }, (_, number) => word(number)).join(' ')
  const { seen } = await observe(() => search(word(1)))
  expect(seen).toHaveLength(2)
  for (const words of ['', 'unheard', many]) {
    expect((await observe(() => search(words, { prefix: true }))).seen).toEqual(seen)
  }
  expect((await observe(() => search(word(1), { where: { year: 1999 } }))).seen).toEqual(seen)
  const finding = await observe(() => find({}))
  expect(await observe(() => find({ year: 0 }))).toEqual({
    ...finding,
    outcome: { count: 0, rows: [] },
  })
  // A server could leave a filter out of its manifest, to see who asks about it.
  for (const where of [{ salary: 1 }, { year: 'soon' }, { year: { prefix: '19' } }]) {
    expect(await observe(() => search('a', { where }))).toEqual({ outcome: 'BAD_WHERE', seen })
    expect(await observe(() => find(where))).toEqual({ ...finding, outcome: 'BAD_WHERE' })
  }
})

const swapHalves = (body: Uint8Array) =>
  body.set([...body.slice(body.length / 2), ...body.slice(0, body.length / 2)])

test.each([
  ['zeros', (body) => body.fill(0)],
  ['a few bytes of its last ciphertext', (body) => body.fill(7, body.length - 9)],
  ['its ciphertexts in another order', swapHalves],
])('a first reply with %s is BAD_REPLY, after the same second round', async (_, change) => {
  const { seen } = await observe(() => search(word(1)))
  spoilNext(change)
  expect(await observe(() => search(word(1)))).toEqual({ outcome: 'BAD_REPLY', seen })
})

test('damage on the way to either reply is BAD_REPLY', async () => {
  const { seen } = await observe(() => find({}))
  for (const round of [0, 1]) {
    let count = 0
    wire.damage = (reply) => (count++ === round ? reply.with(99, reply[99] ^ 1) : reply)
    expect(await observe(() => find({}))).toEqual({ outcome: 'BAD_REPLY', seen })
  }
})

test('the dictionary is fetched once, and a lookup by key does not fetch it', async () => {
  const other = await recordingClient(server.url)
  const fetches = () => other.wire.exchanges.filter(({ path }) => path.includes('/dictionary/'))
  await other.client.table('t').get('a1')
  expect(fetches()).toHaveLength(0)
  await Promise.all(['a', 'b'].map((words) => other.client.table('t').search(words, { limit: 0 })))
  await other.client.table('t').find({ limit: 0 })
  expect(fetches()).toHaveLength(1)
  await other.client.close()
})
