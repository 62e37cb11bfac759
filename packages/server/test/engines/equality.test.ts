import { type EqualityLayout, FORMAT, hashKey, shardOf } from '@blindkv/shared'
import { describe, expect, test } from 'vitest'
import { encodeRows } from '../../src/rows/chunk.ts'
import { decryptedDuring, directClient, type Rows, SALT, SEED, text } from './direct.ts'

const CYCLE = 16384
const HEADER_WORDS = 15
const client = directClient('equality-simd')

function layoutOf(planes: number, columns: number, salt = SALT): EqualityLayout {
  return { engine: 'equality', preset: 'equality-simd', salt, shards: 1, planes, columns }
}

function build(layout: EqualityLayout, rows: Rows) {
  const table = client.build(layout, rows)
  if (!table) throw new Error('the rows do not fit')
  return table
}

const fingerprintOf = (key: Uint8Array, salt = SALT) =>
  hashKey(salt, key).fingerprint.reduceRight((sum, chunk) => (sum << 16n) + BigInt(chunk), 0n)

describe('a table of one row more than a partition', () => {
  const COLUMNS = 17
  // Rows fill the cycles in the order of their fingerprints, each one column count further left.
  const rows = Array.from({ length: 2 * CYCLE + 1 }, (_, row) => {
    const key = text(`${row}`)
    return { key, value: text(row.toString(36)), fingerprint: fingerprintOf(key) }
  }).sort((a, b) => (a.fingerprint < b.fingerprint ? -1 : 1))
  const last = rows.findIndex((_, rank) => (rank * COLUMNS) % CYCLE === 1)
  const table = build(layoutOf(1, COLUMNS), rows)

  test.each([
    ['the first slot of the first cycle, from which it wraps', 0, 0],
    ['the last slot of the first cycle', last, CYCLE - 1],
    ['the first slot of the second cycle, from which it wraps', CYCLE, CYCLE],
    ['the last slot of the second cycle', CYCLE + last, 2 * CYCLE - 1],
    ['the second partition', 2 * CYCLE, 0],
  ])('returns the row in %s', (_, rank, slot) => {
    const { key, value } = rows[rank]
    const [slots] = decryptedDuring('decryptSlots', () => expect(table.get([key])).toEqual([value]))
    const { startMarker, missPattern } = FORMAT.equality
    expect(slots.indexOf((startMarker + missPattern) % 65537)).toBe(slot)
  })
})

test.each([1, 3])('holds a row that fills %i whole cycles, and no more', (planes) => {
  const longest = 2 * (planes * CYCLE - HEADER_WORDS)
  const row = (length: number) => ({
    key: text('long'),
    value: new Uint8Array(length).map((_, at) => at % 251),
  })
  const layout = layoutOf(planes, 21)
  const table = build(layout, [row(longest)])
  expect(table.get([text('long')])).toEqual([row(longest).value])
  expect(table.write([row(longest + 1)])).toBe(false)
  expect(client.build(layout, [row(longest + 1)])).toBeUndefined()
})

test('refuses more columns, over all shards, than the noise bound covers', () => {
  const layout = { ...layoutOf(1, CYCLE - 1), shards: FORMAT.maxShards }
  const value = new Uint8Array(0)
  // What follows 0xff does not count in the choice of a shard, so these rows share one.
  const rows = Array.from({ length: 2 * CYCLE + 1 }, (_, row) => ({
    key: Uint8Array.of(0xff, ...text(`${row}`)),
    value,
  }))
  const { addon } = client
  const table = addon.beginTable(JSON.stringify(layout), shardOf(rows[0].key, layout.shards), SEED)
  addon.addRows(table, encodeRows(rows))
  expect(addon.finishTable(table, 1)).toBe(false)
})

describe('two keys with one fingerprint', () => {
  const [stored, twin] = ['jfnnmjkljlbghjci', 'dldbnelhfiabhnml'].map((key) => ({
    key: text(key),
    value: text(key.slice(0, 4)),
  }))
  const layout = layoutOf(1, 9)

  test('cannot be built together, until the salt changes', () => {
    expect(fingerprintOf(stored.key)).toBe(fingerprintOf(twin.key))
    expect(client.build(layout, [stored, twin])).toBeUndefined()
    const salted = build(layoutOf(1, 9, 'f'.repeat(32)), [stored, twin])
    expect(salted.get([stored.key, twin.key])).toEqual([stored.value, twin.value])
  })

  test("do not read, replace or delete each other's row", () => {
    const table = build(layout, [stored])
    expect(table.write([twin])).toBe(false)
    table.write([{ key: twin.key }])
    expect(table.get([stored.key, twin.key])).toEqual([stored.value, undefined])
  })

  test('are told apart when they are in different shards', () => {
    const shards = [2, 3, 4, 5].find((n) => shardOf(stored.key, n) !== shardOf(twin.key, n)) ?? 1
    const table = build({ ...layout, shards }, [stored, twin])
    expect(table.get([twin.key])).toEqual([twin.value])
  })

  test('cannot be written together', () => {
    expect(build(layout, []).write([stored, twin])).toBe(false)
  })
})
