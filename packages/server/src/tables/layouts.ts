import { randomBytes } from 'node:crypto'
import { BlindKvError, FORMAT, type Layout, type PresetName } from '@blindkv/shared'
import type { Runner } from '../access/edition.ts'
import type { Plan, RowChunk } from '../native/addon-types.ts'
import type { Pool } from '../pool/pool.ts'
import { decodeRows } from '../store/row-chunk.ts'

const MOST_ATTEMPTS = 12

/** What a layout is planned from. `lengths` is `[value length, rows]`, as the engine sees them. */
interface Shape {
  readonly preset: PresetName
  readonly shards: number
  readonly lengths: number[][]
}

export function planLayout(pool: Runner, shape: Shape, attempt = 0): Promise<Plan> {
  const salt = randomBytes(FORMAT.saltBytes).toString('hex')
  return pool.callFor(shape.preset, 'planLayout', [{ ...shape, salt, attempt }])
}

export function describeLayout(pool: Pool, layout: Layout, lengths: number[][]): Promise<Plan> {
  return pool.callFor(layout.preset, 'describeLayout', [JSON.stringify(layout), lengths])
}

/** Offers the saved layout, then ever roomier ones, until `tryPlan` returns something. */
export async function findLayout<T>(
  pool: Pool,
  shape: Shape,
  saved: Layout | undefined,
  tryPlan: (plan: Plan) => Promise<T | undefined>,
): Promise<T> {
  if (saved?.preset === shape.preset && saved.shards === shape.shards) {
    const result = await tryPlan(await describeLayout(pool, saved, shape.lengths))
    if (result) return result
  }
  for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt += 1) {
    const result = await tryPlan(await planLayout(pool, shape, attempt))
    if (result) return result
  }
  throw new BlindKvError('TABLE_TOO_LARGE', `the rows fit none of ${MOST_ATTEMPTS} layouts`)
}

/** Adds the puts among `rows` to a histogram of value lengths. */
export function countLengths(counts: Map<number, number>, rows: RowChunk): void {
  for (const { value } of decodeRows(rows)) {
    if (value) counts.set(value.length, (counts.get(value.length) ?? 0) + 1)
  }
}

export function sortedLengths(counts: Map<number, number>): number[][] {
  return [...counts].sort(([a], [b]) => a - b)
}

export function lengthsOf(rows: RowChunk): number[][] {
  const counts = new Map<number, number>()
  countLengths(counts, rows)
  return sortedLengths(counts)
}

/** With a batch's lengths, an upper bound: as if none of its puts replaced a row. */
export function addLengths(first: number[][], second: number[][]): number[][] {
  const counts = new Map(first as [number, number][])
  for (const [length, rows] of second) counts.set(length, (counts.get(length) ?? 0) + rows)
  return sortedLengths(counts)
}
