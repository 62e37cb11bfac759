import * as fc from 'fast-check'
import { afterAll, beforeAll, expect, test } from 'vitest'
import {
  adminOf,
  numberedRows,
  type Recording,
  recordingClient,
  refusal,
  rowBytes,
  startServer,
  type TestServer,
  textsOf,
  whileDoing,
} from '../support/index.ts'

let server: TestServer
let client: Recording['client']
let wire: Recording['wire']

beforeAll(async () => {
  server = await startServer()
  ;({ client, wire } = await recordingClient(server.url))
})

afterAll(async () => {
  await client?.close()
  await server?.close()
})

test('the next lookup sees a put, a delete and a batch', async () => {
  const admin = adminOf(server.url, 'plain')
  const table = client.table('plain')
  await admin.replace(numberedRows(50))
  const key = `a/b?c#d %2F é ${'long'.repeat(100)}`
  expect(await (await admin.put(key, 'new')).json()).toEqual({ version: 2 })
  expect(await table.getText(key)).toBe('new')
  await admin.delete(key)
  expect(await table.get(key)).toBeUndefined()
  await admin.batch([
    { key: 'key 1', delete: true },
    { key: 'key 2', valueBase64: 'aGk=' },
    { key: 'key 3', value: 'first' },
    { key: 'key 3', value: '' },
  ])
  expect(textsOf(await table.getMany(['key 1', 'key 2', 'key 3']))).toEqual([undefined, 'hi', ''])
})

test('a value is stored as it came, whatever its content type', async () => {
  const admin = adminOf(server.url, 'typed')
  await admin.replace([])
  for (const type of ['application/json', 'text/plain', 'application/x-www-form-urlencoded']) {
    await admin.send('PUT', '/rows/k', `{ not ${type}`, { 'content-type': type })
    expect((await admin.export()).get('k')).toBe(`{ not ${type}`)
  }
})

test('writes spell keys as lookups do', async () => {
  await server.table('folded').replace([{ key: 'Straße', value: '1' }], { ignoreCase: true })
  await adminOf(server.url, 'folded').put('CAFE\u0301', '2')
  expect(textsOf(await client.table('folded').getMany(['STRASSE', 'café']))).toEqual(['1', '2'])
})

test.each([
  [[{ key: 'b' }], 400, 'BAD_REQUEST'],
  [[{ key: 'b', value: 5 }], 400, 'BAD_REQUEST'],
  [[{ key: 'b', value: 'x', delete: true }], 400, 'BAD_REQUEST'],
  [[{ key: 'b', valueBase64: '*' }], 400, 'BAD_REQUEST'],
  [[{ key: '\ud800', value: 'x' }], 400, 'BAD_KEY'],
  [[{ key: 'k'.repeat(70_000), value: 'x' }], 413, 'KEY_TOO_LONG'],
  [[{ key: 'b', value: 'x'.repeat(2 ** 20 + 1) }], 413, 'VALUE_TOO_LONG'],
])('one bad write (case %#) refuses its whole batch', async (bad, ...expected) => {
  const admin = adminOf(server.url, 'atomic')
  await admin.replace([{ key: 'a', value: 'old' }])
  expect(await refusal(admin.batch([{ key: 'a', value: 'new' }, ...bad]))).toEqual(expected)
  expect(await admin.export()).toEqual(new Map([['a', 'old']]))
})

test('a failed replacement leaves the old table', async () => {
  const admin = adminOf(server.url, 'kept')
  await admin.replace([{ key: 'a', value: 'old' }])
  const twice = ['1', '2'].map((value) => ({ key: 'a', value }))
  expect(await refusal(admin.replace(twice))).toEqual([400, 'DUPLICATE_KEY'])
  const cut = rowBytes(numberedRows(3)).subarray(0, -1)
  expect(await refusal(admin.send('PUT', '', cut))).toEqual([400, 'BAD_ROWS'])
  expect(await refusal(admin.replace([], '?engine=other'))).toEqual([400, 'BAD_REQUEST'])
  expect(await client.table('kept').getText('a')).toBe('old')
})

test('a write or a table too large for memory is refused before it is stored', async () => {
  const heavy = numberedRows(60, () => 'x'.repeat(2 ** 20))
  const tight = await startServer({ tableMemoryBytes: 40 * 2 ** 20 })
  try {
    const table = tight.table('small')
    await table.replace(numberedRows(1))
    await expect(table.batch(heavy.slice(0, 30))).rejects.toMatchObject({ code: 'TABLE_TOO_LARGE' })
    await expect(table.replace(heavy)).rejects.toThrow(/needs [\d,]+ MiB/)
    await table.put('next', 'works')
    expect([...(await adminOf(tight.url, 'small').export()).values()]).toEqual(['value 0', 'works'])
  } finally {
    await tight.close()
  }
})

test('every reply is from one version while values change, lengthen and multiply', async () => {
  const keys = numberedRows(20).map(({ key }) => key)
  const table = server.table('busy')
  await table.replace(numberedRows(20, () => '0'))
  const layouts = new Set()
  let acknowledged = 0
  const write = async () => {
    for (let round = 1; round <= 30; round += 1) {
      const value = `${round}`.padEnd(round > 15 ? 10_000 : 2)
      const more = numberedRows(round === 8 ? 20_000 : 0).slice(20)
      await table.batch([...keys.map((key) => ({ key, value })), ...more])
      acknowledged = round
      layouts.add(
        (await server.app.blindkv.tables()).find(({ name }) => name === 'busy').layout.salt,
      )
    }
  }
  await client.table('busy').prepare()
  await whileDoing(write(), async () => {
    const before = acknowledged
    const rounds = new Set(textsOf(await client.table('busy').getMany(keys)).map(Number))
    expect(rounds.size).toBe(1)
    expect([...rounds][0]).toBeGreaterThanOrEqual(before)
  })
  expect(layouts.size).toBeGreaterThanOrEqual(3)
  expect(await client.table('busy').getText('key 19999')).toBe('value 19999')
})

test('lookups go on through a replacement, and stop at a drop', async () => {
  const table = client.table('swapped')
  await server.table('swapped').replace(numberedRows(10, () => 'old'))
  await whileDoing(server.table('swapped').replace(numberedRows(50_000, () => 'new')), async () => {
    expect(['old', 'new']).toContain(await table.getText('key 3'))
  })
  expect(await table.getText('key 3')).toBe('new')
  await server.table('swapped').drop()
  await expect(table.get('key 3')).rejects.toMatchObject({ code: 'UNKNOWN_TABLE' })
})

test('any run of batches leaves lookups and the export equal to a map', async () => {
  const keys = ['a', 'b', 'c', 'd', 'e']
  const key = fc.constantFrom(...keys)
  const write = fc.oneof(
    fc.record({ key, value: fc.string({ maxLength: 3000, size: 'max' }) }),
    fc.record({ key, value: fc.string() }),
    fc.record({ key, delete: fc.constant(true) }),
  )
  const model = new Map()
  await server.table('model').replace([])
  const property = fc.property(fc.array(write), async (writes) => {
    await server.table('model').batch(writes)
    for (const { key, value } of writes)
      value === undefined ? model.delete(key) : model.set(key, value)
    expect(textsOf(await client.table('model').getMany(keys))).toEqual(
      keys.map((key) => model.get(key)),
    )
    expect(await adminOf(server.url, 'model').export()).toEqual(model)
  })
  await fc.assert(property, { seed: 4, numRuns: 15, endOnFailure: true })
})

test('a restart keeps the rows, the layout and the evaluation keys', async () => {
  const table = client.table('restarted')
  const first = await startServer({ data: `${server.data}/inner` })
  wire.url = first.url
  await first.table('restarted').replace(numberedRows(1000))
  await first.table('restarted').put('key 5', 'later')
  await table.get('key 5')
  await first.close()
  const second = await startServer({ data: first.data })
  wire.url = second.url
  const exchanges = await wire.during(async () =>
    expect(await table.getText('key 5')).toBe('later'),
  )
  await second.close()
  expect(exchanges.map(({ status }) => status)).toEqual([200])
})
