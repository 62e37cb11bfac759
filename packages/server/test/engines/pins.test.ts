import { setImmediate as nextTurn } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { loadAddon } from '../../src/addon/load.ts'
import { Resource } from '../../src/addon/pool.ts'
import { Pins } from '../../src/tables/pins.ts'
import { directClient, text } from './direct.ts'

const rowsOf = (count: number, length: number, fill: number, prefix = 'key') =>
  Array.from({ length: count }, (_, index) => ({
    key: text(`${prefix} ${index}`),
    value: new Uint8Array(length).fill(fill),
  }))

const hex = (value?: Uint8Array) => value && Buffer.from(value).toString('hex')

test.each([
  { name: 'shallow buckets', preset: 'bucket', rows: 5000, length: 200 },
  { name: 'deep buckets in one row', preset: 'bucket', rows: 12, length: 100_000 },
  { name: 'equality', preset: 'equality-simd', rows: 20, length: 20 },
] as const)('$name: one call answers each pin from its version', ({ preset, rows, length }) => {
  const { addon, session, keys, ticket, table: build } = directClient(preset)
  const everyRow = (fill: number) => [
    ...rowsOf(rows, length, fill),
    ...rowsOf(99, 9, fill, 'short'),
  ]
  const { layout, shards, write, release } = build(everyRow(1))
  const gone = text('short 5')
  const wanted = [text('key 3'), gone]
  const pins = [addon.pinVersion(shards[0]).handle]
  expect(write([{ key: gone }, ...rowsOf(4, length, 2)])).toBe(true)
  pins.push(addon.pinVersion(shards[0]).handle)
  expect(write(everyRow(3))).toBe(true)

  const queries = session.encryptQueries(layout, wanted)
  const lookups = [...pins, undefined].map((pin) => ({ keys, ticket, queries, pin }))
  const seen = addon
    .answer(shards[0], lookups)
    .outcomes.map(({ replies }) =>
      session.decryptReplies(layout, wanted, queries, replies).map(hex),
    )
  expect(seen).toEqual([
    ['01'.repeat(length), '01'.repeat(9)],
    ['02'.repeat(length), undefined],
    ['03'.repeat(length), '03'.repeat(9)],
  ])
  for (const pin of pins) addon.release(pin)
  release()
})

test('a write waits only while several pins keep much, and until one of them ends', async () => {
  const table = directClient('bucket').table(rowsOf(2000, 8000, 0))
  const pins = new Pins(loadAddon(), new Resource(table.shards[0], table.release))
  const hasRoom = () => Promise.race([pins.awaitRoom().then(() => true), nextTurn(false)])
  const open = []
  // Each round adds a copy of 16 MB.
  while (await hasRoom()) {
    expect(open.push(pins.open())).toBeLessThan(10)
    expect(table.write(rowsOf(2000, 8000, open.length))).toBe(true)
  }
  expect(open).toHaveLength(6)
  const waiting = pins.awaitRoom()
  open.shift().release()
  await waiting
  for (const pin of open) pin.release()
  expect(loadAddon().surplusBytes(table.shards[0])).toBe(0)
  table.release()
})
