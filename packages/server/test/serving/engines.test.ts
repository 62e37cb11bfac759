import { createHash } from 'node:crypto'
import { LOOKUP_HEADER_BYTES, longestValue } from '@blindkv/shared'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import {
  adminOf,
  numberedRows,
  post,
  type Recording,
  recordingClient,
  refusal,
  startServer,
  type TestServer,
} from '../support/index.ts'

const noise = (length: number) =>
  createHash('shake256', { outputLength: length }).update(`${length}`).digest()
const hex = (value?: Uint8Array) => value && Buffer.from(value).toString('hex')
const ROWS_PER_PARTITION = 32_768

const AWKWARD_ROWS = [
  { key: 'empty', value: new Uint8Array() },
  { key: 'zeros', value: new Uint8Array(64) },
  { key: 'leading zeros, odd length', value: Uint8Array.of(0, 0, 0, 0, 7) },
  { key: 'ones', value: new Uint8Array(101).fill(255) },
  { key: 'Zürich 東京 🔑', value: noise(1) },
  { key: '', value: noise(2) },
  { key: 'k'.repeat(10_000), value: noise(255) },
]

describe.each(['bucket', 'equality'] as const)('the %s engine', (engine) => {
  let server: TestServer
  let client: Recording['client']
  let wire: Recording['wire']

  beforeAll(async () => {
    server = await startServer()
    ;({ client, wire } = await recordingClient(server.url))
    await server.table('awkward').replace(AWKWARD_ROWS, { engine })
    await client.table('awkward').get('ones')
  })

  afterAll(async () => {
    await client?.close()
    await server?.close()
  })

  const expectAnswers = async () =>
    expect(hex(await client.table('awkward').get('Zu\u0308rich 東京 🔑'))).toBe(hex(noise(1)))

  test('returns awkward values under awkward keys, in one request', async () => {
    const keys = [...AWKWARD_ROWS.map(({ key }) => key), 'k'.repeat(9_999)]
    let values: (Uint8Array | undefined)[]
    const exchanges = await wire.during(async () => {
      values = await client.table('awkward').getMany(keys)
    })
    expect(values.map(hex)).toEqual([...AWKWARD_ROWS.map(({ value }) => hex(value)), undefined])
    expect(exchanges).toHaveLength(1)
  })

  test('proves a key absent from an empty table, and then takes a row', async () => {
    await server.table('empty').replace([], { engine })
    expect(await client.table('empty').get('')).toBeUndefined()
    await server.table('empty').put('first', 'row')
    expect(await client.table('empty').getText('first')).toBe('row')
  })

  test('holds one row more than a partition', async () => {
    await server.table('large').replace(numberedRows(ROWS_PER_PARTITION + 1), { engine })
    for (const index of [0, ROWS_PER_PARTITION]) {
      expect(await client.table('large').getText(`key ${index}`)).toBe(`value ${index}`)
    }
  })

  test('keeps the longest value among short ones, and traffic shows nothing', async () => {
    const longest = noise(longestValue(engine))
    await server.table('mixed').replace(numberedRows(500), { engine })
    await server.table('mixed').put('longest', longest)
    const table = client.table('mixed')
    await table.prepare()
    const cases = { longest, 'key 7': Buffer.from('value 7'), absent: undefined }
    const shapes = []
    for (const [key, value] of Object.entries(cases)) {
      const exchanges = await wire.during(async () =>
        expect(hex(await table.get(key))).toBe(hex(value)),
      )
      shapes.push(
        exchanges.map((one) => [one.path, one.status, one.sent.length, one.received.length]),
      )
    }
    expect(shapes[0]).toHaveLength(1)
    expect(shapes).toEqual([shapes[0], shapes[0], shapes[0]])
  })

  test('refuses a value one byte over the limit', async () => {
    const response = adminOf(server.url, 'awkward').put('long', noise(longestValue(engine) + 1))
    expect(await refusal(response)).toEqual([413, 'VALUE_TOO_LONG'])
  })

  test('refuses bad queries with a code, and answers the next one', async () => {
    const { path, sent } = wire.exchanges.find((exchange) => exchange.path.endsWith('/lookup'))
    const changed = (from: number, to: number) => sent.slice().fill(255, from, to)
    const cases = [
      [new Uint8Array(), 400, 'BAD_QUERY'],
      [sent.subarray(0, LOOKUP_HEADER_BYTES), 400, 'BAD_QUERY'],
      [sent.subarray(0, -1), 400, 'BAD_QUERY'],
      [Buffer.concat([sent, noise(1)]), 400, 'BAD_QUERY'],
      [changed(sent.length - 64, sent.length), 400, 'BAD_QUERY'],
      [changed(0, 16), 409, 'STALE_MANIFEST'],
      [changed(16, LOOKUP_HEADER_BYTES), 410, 'UNKNOWN_EVALUATION_KEYS'],
    ]
    for (const [body, ...expected] of cases) {
      expect(await refusal(post(server.url + path, body))).toEqual(expected)
    }
    const elsewhere = post(`${server.url}/v1/tables/nothing/lookup`, sent)
    expect(await refusal(elsewhere)).toEqual([404, 'UNKNOWN_TABLE'])
    await expectAnswers()
  })

  test('refuses bad key uploads with a code, and takes the next one', async () => {
    const { path, sent } = wire.last('/keys/')
    const outOfRange = sent.slice().fill(255, sent.length - 64)
    for (const body of [noise(0), sent.subarray(1), Buffer.concat([sent, noise(1)]), outOfRange]) {
      expect(await refusal(post(server.url + path, body))).toEqual([400, 'BAD_EVALUATION_KEYS'])
    }
    expect((await post(server.url + path, sent)).status).toBe(200)
  })

  test('never reads a damaged reply as absent, and does not ask again', async () => {
    const damages = [
      (replies) => replies.fill(0),
      (replies) => replies.subarray(0, -1),
      (replies) => replies.fill(replies[100] ^ 0x55, 100, 101),
    ]
    for (const damage of damages) {
      wire.damage = damage
      const exchanges = await wire.during(() =>
        expect(client.table('awkward').get('absent')).rejects.toMatchObject({ code: 'BAD_REPLY' }),
      )
      wire.damage = undefined
      expect(exchanges).toHaveLength(1)
    }
  })
})
