// Each way to store a grid. The planner picks some only for large tables, so these are set by hand.
import { type BucketLayout, layoutSchema, queryBytes, replyBytes } from '@blindkv/shared'
import * as v from 'valibot'
import { describe, expect, onTestFinished, test } from 'vitest'
import { directClient, type Rows, SALT, text } from './direct.ts'

const client = directClient('bucket')
const { addon, session, keys, ticket } = client
const BYTES = { longestValue: 1000, depth: 1, plainBits: 8, scan: 'bytes' }
const SPECTRA = { longestValue: 400, depth: 1, plainBits: 12 }
const ABSENT = text('absent')

const layoutOf = (grids: object[], shards = 1) =>
  v.parse(layoutSchema, { engine: 'bucket', preset: 'bucket', salt: SALT, shards, grids })

const rowsOf = (count: number, fill: number) =>
  Array.from({ length: count }, (_, row) => ({
    key: text(`key ${row}`),
    value: new Uint8Array((row * 37) % 300).fill(fill + row),
  }))

function build(layout: BucketLayout, rows: Rows) {
  const table = client.build(layout, rows)
  onTestFinished(() => void table.release())
  return table
}

describe.each([
  { name: 'one vector', grids: [{ ...BYTES, rows: 37, columns: 3 }] },
  { name: 'two vectors', grids: [{ ...BYTES, rows: 3, columns: 32, band: 16 }] },
  { name: 'nothing to fold', grids: [{ ...BYTES, rows: 41, columns: 101, band: 101 }] },
  { name: 'deep buckets', grids: [{ ...BYTES, rows: 2, columns: 20, band: 20, depth: 2 }] },
  { name: 'three shards', grids: [{ ...BYTES, rows: 2, columns: 16, band: 16 }], shards: 3 },
  {
    name: 'beside a grid of spectra',
    grids: [
      { ...BYTES, longestValue: 100, rows: 50, columns: 1 },
      { longestValue: 1000, rows: 20, columns: 2, depth: 1, plainBits: 13 },
    ],
  },
  { name: 'bytes split in two', grids: [{ ...BYTES, rows: 3, columns: 64, band: 16, split: 2 }] },
  { name: 'split spectra', grids: [{ ...SPECTRA, rows: 19, columns: 24, split: 8 }] },
  { name: 'spectra in bands', grids: [{ ...SPECTRA, rows: 2, columns: 120, band: 10, split: 4 }] },
  {
    name: 'grids that share replies differently, in shards',
    grids: [
      { ...BYTES, longestValue: 100, rows: 20, columns: 8, split: 8 },
      { ...SPECTRA, longestValue: 200, rows: 5, columns: 8, split: 4 },
      { ...SPECTRA, rows: 9, columns: 3 },
    ],
    shards: 2,
  },
])('$name', ({ grids, shards }) => {
  const layout = layoutOf(grids, shards)
  const rows = rowsOf(1500, 0)
  const some = rows.filter((_, row) => row % 160 === 0)

  test('finds rows, proves others absent, and follows writes', () => {
    const table = build(layout, rows)
    const wanted = [...some.map(({ key }) => key), ABSENT]
    expect(table.get(wanted)).toEqual([...some.map(({ value }) => value), undefined])
    const queries = session.encryptQueries(layout, wanted.slice(4))
    expect([queries.length, table.reply(queries).length]).toEqual([
      7 * queryBytes(layout),
      replyBytes(layout, 7),
    ])

    const few = [{ key: some[0].key }, { key: ABSENT, value: text('new') }]
    expect(table.write(few)).toBe(true)
    expect(table.get([some[0].key, ABSENT, some[1].key])).toEqual([
      undefined,
      text('new'),
      some[1].value,
    ])
    const all = rowsOf(1500, 9)
    expect(table.write(all)).toBe(true)
    expect(table.get([all[0].key, all[1499].key, ABSENT])).toEqual([
      all[0].value,
      all[1499].value,
      text('new'),
    ])
  })
})

const LAYOUT = layoutOf([{ ...BYTES, rows: 4, columns: 128, band: 32, split: 2 }])
const SHARING = layoutOf([{ ...SPECTRA, rows: 30, columns: 32, split: 8 }])

test.each([LAYOUT, SHARING])('one call answers each pin from its version, %#', (layout) => {
  const table = build(layout, rowsOf(3000, 1))
  const [shard] = table.shards
  const wanted = [text('key 3'), text('key 5')]
  const pins = [addon.pinVersion(shard).handle]
  table.write([...rowsOf(4, 2), { key: wanted[1] }])
  pins.push(addon.pinVersion(shard).handle)
  const queries = session.encryptQueries(layout, wanted)
  const seen = () =>
    addon
      .answer(
        shard,
        [...pins, undefined].map((pin) => ({ keys, ticket, queries, pin })),
      )
      .outcomes.map(({ replies }) => session.decryptReplies(layout, wanted, queries, replies))
      .map((values) => values.map((value) => value?.[0]))
  const [first, second, third] = [
    [4, 6],
    [5, undefined],
    [6, 8],
  ]
  expect(seen()).toEqual([first, second, second])
  table.write(rowsOf(3000, 3))
  expect(seen()).toEqual([first, second, third])
  for (const pin of pins) addon.release(pin)
})

test('the order of the rows leaves no trace in a reply', () => {
  const rows = rowsOf(3000, 1)
  const query = session.encryptQueries(LAYOUT, [rows[7].key])
  const [one, other] = [rows, rows.toReversed()].map((rows) => build(LAYOUT, rows).reply(query))
  expect(Buffer.from(one).equals(other)).toBe(true)
})

test('a query that was damaged on its way gives an error, and never "absent"', () => {
  const table = build(LAYOUT, rowsOf(10, 1))
  const query = session.encryptQueries(LAYOUT, [ABSENT])
  // A leaf, the inner secret, and the top of a scalar in each vector.
  for (const at of [69, 4003, query.length - 1, query.length - 1 - 3 * 128]) {
    const damaged = query.map((byte, index) => (index === at ? byte ^ 0x40 : byte))
    const read = () => session.decryptReplies(LAYOUT, [ABSENT], query, table.reply(damaged))
    expect(read).toThrow(expect.objectContaining({ code: 'BAD_REPLY' }))
  }
  expect(() => table.reply(query.slice().fill(0xff))).toThrow(/^BAD_QUERY/)
})

test('a shared reply is bound to each of its queries, and to their order', () => {
  const table = build(SHARING, rowsOf(10, 1))
  const wanted = [text('key 1'), ABSENT, text('key 2')]
  const each = wanted.map((key) => session.encryptQueries(SHARING, [key]))
  const read = (sent: Uint8Array[]) =>
    session.decryptReplies(SHARING, wanted, Buffer.concat(each), table.reply(Buffer.concat(sent)))
  expect(read(each).map((value) => value?.[0])).toEqual([2, undefined, 3])
  const again = session.encryptQueries(SHARING, [wanted[2]])
  for (const sent of [each.with(2, again), [each[0], each[2], each[1]]]) {
    expect(() => read(sent)).toThrow(expect.objectContaining({ code: 'BAD_REPLY' }))
  }
})
