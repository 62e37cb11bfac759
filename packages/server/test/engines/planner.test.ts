import {
  FORMAT,
  layoutSchema,
  longestValue,
  MAX_LOOKUP_BYTES,
  queryBytes,
  replyBytes,
  sum,
} from '@blindkv/shared'
import * as fc from 'fast-check'
import * as v from 'valibot'
import { describe, expect, test } from 'vitest'
import { loadAddon } from '../../src/addon/load.ts'
import { encodeRows } from '../../src/rows/chunk.ts'
import { measure, newClients } from './bucket-noise.ts'
import { SALT, text } from './direct.ts'

const addon = loadAddon()
const settings = (numRuns: number) => ({ seed: 1, numRuns, endOnFailure: true })

/** As likely to have few digits as many. */
const upTo = (max: number) =>
  fc.noBias(fc.nat(1000)).map((share) => Math.round((max + 1) ** (share / 1000)) - 1)

/** `[value length, rows]`, with at most `bytes` at each length. */
const histograms = (longest: number, bytes: number) =>
  fc
    .uniqueArray(fc.tuple(upTo(longest), upTo(bytes)), {
      maxLength: 6,
      selector: ([length]) => length,
    })
    .map((entries) => entries.map(([length, total]) => [length, Math.ceil(total / (length + 16))]))

const shardCounts = fc.constantFrom(1, 1, 1, 2, 3, 16, FORMAT.maxShards)

describe.each([
  { preset: 'bucket', engine: 'bucket', bytes: 2 ** 32, spread: 16 },
  { preset: 'equality-simd', engine: 'equality', bytes: 2 ** 26, spread: 32 },
] as const)('$preset', ({ preset, engine, bytes, spread }) => {
  const longest = longestValue(engine) + FORMAT[engine].valueHeadroom
  const plan = (lengths: number[][], shards = 1, attempt = 0) =>
    addon.planLayout({ preset, salt: SALT, shards, lengths, attempt })

  test('gives a layout that clients accept, with room for the longest value', async () => {
    const isValid = (lengths: number[][], shards: number, attempt: number) => {
      const layout = v.parse(layoutSchema, JSON.parse(plan(lengths, shards, attempt).layout))
      const room =
        layout.engine === 'bucket' ? layout.grids.at(-1).longestValue : layout.planes * 32768 - 14
      for (const [length, rows] of lengths) expect(rows && length).toBeLessThanOrEqual(room)
      expect(queryBytes(layout) + replyBytes(layout)).toBeLessThan(MAX_LOOKUP_BYTES)
    }
    await fc.assert(
      fc.property(histograms(longest, bytes), shardCounts, fc.nat(2), isValid),
      settings(150),
    )
  })

  test('refuses what is too long or too much, by name', () => {
    expect(() => plan([[2 * longest, 1]])).toThrow(/^TABLE_TOO_LARGE/)
    expect(() => plan([[256, 2 ** 40]])).toThrow(/^TABLE_TOO_LARGE/)
    expect(() => plan([[256, 1]], FORMAT.maxShards + 1)).toThrow(/^TABLE_TOO_LARGE/)
  })

  test.each([16, 256, 2000])(
    'adds little memory or time for a few long values among %i-byte ones',
    (length) => {
      const short = [length, Math.round(2 ** 28 / (length + 16))]
      for (const long of [4000, 30_000, longest]) {
        const [plain, mixed] = [plan([short]), plan([short, [long, 5]])]
        expect(mixed.memoryBytes / plain.memoryBytes).toBeLessThan(1.3)
        expect(mixed.lookupMilliseconds / plain.lookupMilliseconds).toBeLessThan(1.5)
      }
    },
  )

  test('needs memory in proportion to the rows, however few and long they are', async () => {
    const isModest = (lengths: number[][]) => {
      const stored = sum(lengths.map(([length, rows]) => (length + 16) * rows))
      expect(plan(lengths).memoryBytes).toBeLessThan(32 * 2 ** 20 + spread * stored)
    }
    isModest([[longest, 10]])
    await fc.assert(fc.property(histograms(longest, 2 ** 25), isModest), settings(100))
  })
})

function fits(lengths: number[][], shards: number, attempt: number) {
  const { layout } = addon.planLayout({ preset: 'bucket', salt: SALT, shards, lengths, attempt })
  const rows = lengths.flatMap(([length, count]) => {
    const value = new Uint8Array(length)
    return Array.from({ length: count }, (_, row) => ({ key: text(`${length} ${row}`), value }))
  })
  const chunk = encodeRows(rows)
  return Array.from({ length: shards }).every((_, shard) => {
    const table = addon.beginTable(layout, shard, new Uint8Array(32))
    addon.addRows(table, chunk)
    const isBuilt = addon.finishTable(table, 1)
    addon.release(table)
    return isBuilt
  })
}

test.each([
  { rows: 1000, length: 100 },
  { rows: 40_000, length: 256 },
  { rows: 40, length: 100_000 },
])(
  'replies for $rows values of $length bytes have no more noise than is safe',
  ({ rows, length }) => {
    const value = new Uint8Array(length)
    const table = Array.from({ length: rows }, (_, row) => ({ key: text(`${row}`), value }))
    const clients = newClients(1)
    const { deviation, limit } = measure(clients[0].plan(table), table, clients, 2)
    expect(deviation).toBeLessThan(limit)
  },
)

test('long values find room among very many short ones', () => {
  expect(
    fits(
      [
        [16, 400_000],
        [100_000, 3],
      ],
      1,
      0,
    ),
  ).toBe(true)
})

test('rows nearly always fit the first bucket layout, or else the second', async () => {
  const tables = fc.tuple(histograms(100_000, 2 ** 22), fc.constantFrom(1, 1, 3))
  const attempts = (await fc.sample(tables, settings(120))).map(([lengths, shards]) =>
    [0, 1, 2, 3].findIndex((attempt) => fits(lengths, shards, attempt)),
  )
  expect(attempts).not.toContain(-1)
  expect(sum(attempts.map((attempt) => +(attempt > 0)))).toBeLessThanOrEqual(8)
  expect(sum(attempts.map((attempt) => +(attempt > 1)))).toBeLessThanOrEqual(1)
})
