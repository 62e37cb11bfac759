import { connect } from '@blindkv/client-wasm'
import { concatBytes, hexToBytes } from '@noble/hashes/utils.js'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { blind } from '../../../client-wasm/src/access/oprf.ts'
import {
  adminOf,
  numberedRows,
  post,
  type Recording,
  recordingClient,
  refusal,
  startServer,
  type TestServer,
  textsOf,
} from '../support/index.ts'

const KNOWN = { access: 'known-keys' } as const
let server: TestServer
let client: Recording['client']
let wire: Recording['wire']

beforeAll(async () => {
  server = await startServer()
  ;({ client, wire } = await recordingClient(server.url))
  await server.table('small').replace(numberedRows(5), KNOWN)
})

afterAll(async () => {
  await client.close()
  await server.close()
})

async function evaluator(url: string, table: string) {
  const { access } = await (await fetch(`${url}/v1/tables/${table}`)).json()
  const send = (...elements: Uint8Array[]) =>
    post(
      `${url}/v1/tables/${table}/evaluate`,
      concatBytes(hexToBytes(access.publicKey), ...elements),
    )
  const { blinded } = blind(Uint8Array.of(1))
  return { send, guesses: (count: number) => send(...Array(count).fill(blinded)) }
}

test.each(['bucket', 'equality'] as const)('%s: lookups, writes and export', async (engine) => {
  const table = server.table(engine)
  await table.replace(numberedRows(300), { ...KNOWN, engine, ignoreCase: true })
  const longest = 'x'.repeat(engine === 'bucket' ? 2 ** 20 : 2 ** 16)
  await table.put('Zürich', longest)
  await table.batch([
    { key: 'key 1', delete: true },
    { key: 'key 2', value: '' },
  ])
  const found = await client.table(engine).getMany(['KEY 299', 'key 1', 'key 2', 'zürich'])
  expect(textsOf(found)).toEqual(['value 299', undefined, '', longest])
  const exported = await adminOf(server.url, engine).export()
  expect([exported.size, exported.get('key 0'), exported.get('key 2')]).toEqual([
    300,
    'value 0',
    '',
  ])
})

test('a lookup adds one small round trip, the same for present and absent keys', async () => {
  const table = client.table('small')
  await table.prepare()
  const rounds = []
  for (const key of ['key 1', 'key 1', 'an absent and much longer key']) {
    rounds.push(await wire.during(() => table.get(key)))
  }
  const shapes = rounds.map((round) =>
    round.map((each) => [each.sent.length, each.received.length]),
  )
  expect(shapes).toEqual(rounds.map(() => [[64, 96], shapes[0][1]]))
  expect(rounds[0][0].sent).not.toEqual(rounds[1][0].sent)
})

test('a damaged evaluation is an error, never "absent"', async () => {
  const { guesses } = await evaluator(server.url, 'small')
  const misled = await connect(server.url, {
    fetch: (url, init) => (url.endsWith('/evaluate') ? guesses(1) : fetch(url, init)),
  })
  onTestFinished(() => misled.close())
  await expect(misled.table('small').get('key 1')).rejects.toMatchObject({ code: 'BAD_REPLY' })
})

test('a client recovers when the table gets a new PRF key', async () => {
  for (const value of ['first', 'second']) {
    await server.table('again').replace([{ key: 'k', value }], KNOWN)
    expect(await client.table('again').getText('k')).toBe(value)
    await server.table('again').drop()
  }
})

test('bad blinded keys are refused', async () => {
  const { send, guesses } = await evaluator(server.url, 'small')
  for (const length of [0, 31, 32, 33]) {
    expect(await refusal(send(new Uint8Array(length)))).toEqual([400, 'BAD_BLINDED_KEYS'])
  }
  expect(await refusal(guesses(257))).toEqual([413, 'TOO_MANY_KEYS'])
  expect((await guesses(256)).status).toBe(200)
})

test('the rate limit counts evaluations, not requests', async () => {
  const limited = await startServer({ rateLimit: 10 })
  onTestFinished(() => limited.close())
  await limited.table('t').replace(numberedRows(1), KNOWN)
  const { guesses } = await evaluator(limited.url, 't')
  const statuses = []
  for (const count of [11, 8, 3, 2, 1]) statuses.push((await guesses(count)).status)
  expect(statuses).toEqual([413, 200, 429, 200, 429])
})
