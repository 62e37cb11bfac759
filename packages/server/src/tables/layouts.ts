import { randomBytes } from 'node:crypto'
import { BlindKvError, FORMAT, type Layout, type PresetName } from '@blindkv/shared'
import type { Pool, Runner } from '../addon/pool.ts'
import type { Plan } from '../addon/types.ts'
import type { LengthHistogram } from '../rows/histogram.ts'

const MOST_ATTEMPTS = 12

/** What a layout is planned from. `lengths` is `[value length, rows]`, as the engine sees them. */
interface Shape {
  readonly preset: PresetName
  readonly shards: number
  readonly lengths: LengthHistogram
}

export function planLayout(pool: Runner, shape: Shape, attempt = 0): Promise<Plan> {
  const salt = randomBytes(FORMAT.saltBytes).toString('hex')
  return pool.callFor(shape.preset, 'planLayout', [{ ...shape, salt, attempt }])
}

export function describeLayout(
  pool: Pool,
  layout: Layout,
  lengths: LengthHistogram,
): Promise<Plan> {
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
