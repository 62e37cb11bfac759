// Measures the noise in real replies from the bucket engine, in steps between plaintext values.
import {
  type BucketLayout,
  FORMAT,
  type Grid,
  gridShape,
  hashKey,
  PRESETS,
  shardOf,
} from '@blindkv/shared'
import { positionsOf } from '../../../client-wasm/src/engines/bucket/position.ts'
import { loadAddon } from '../../src/addon/load.ts'
import { decryptedDuring, directClient, type Rows, SALT, text } from './direct.ts'

const { degree, plainModulus } = PRESETS.bucket
/** A bucket's checksum and nonce, and the most that an entry adds to its value. */
const OVERHEAD = FORMAT.checksumBytes + FORMAT.bucket.nonceBytes + 22

export type Dimensions = Omit<Grid, 'plainBits' | 'longestValue'> & { shards: number }

export const modelOf = (layout: BucketLayout) => loadAddon().bucketNoise(JSON.stringify(layout))[0]

/** With the widest plaintext that the planner would allow. */
export function widestLayout({ shards, ...shape }: Dimensions): BucketLayout {
  for (let plainBits = shape.scan === 'bytes' ? 8 : FORMAT.bucket.maxPlainBits; ; plainBits--) {
    const room = (shape.depth * degree * plainBits) / 8 / (shape.split ?? 1) - OVERHEAD
    const grids = [{ ...shape, plainBits, longestValue: room }]
    const layout = { engine: 'bucket', preset: 'bucket', salt: SALT, shards, grids } as const
    const { deviation, limit } = modelOf(layout)
    if (deviation <= limit) return layout
    if (plainBits === FORMAT.bucket.minPlainBits) throw new Error('the shape is too noisy')
  }
}

/** One row for each bucket, which fills it. */
export function fillingRows({ shards, grids: [grid] }: BucketLayout): Rows {
  const value = new Uint8Array(grid.longestValue)
  const taken = new Set<string>()
  const rows: Rows = []
  for (let number = 0; taken.size < shards * grid.rows * 2 * grid.columns; number++) {
    const key = text(`row ${number}`)
    const buckets = positionsOf(hashKey(SALT, key), grid).map(
      ({ bucket }) => `${[shardOf(key, shards), bucket]}`,
    )
    const free = buckets.find((bucket) => !taken.has(bucket))
    if (free === undefined) continue
    taken.add(free)
    rows.push({ key, value })
  }
  return rows
}

/** Each column bit that is set adds noise, so these are the keys with the most. */
function noisiestKeys(grid: Grid, count: number): Uint8Array[] {
  const candidates = Array.from({ length: 4 * grid.columns + count }, (_, number) => {
    const key = text(`wanted ${number}`)
    const digits = positionsOf(hashKey(SALT, key), grid).map(({ candidate }) =>
      candidate.toString(2),
    )
    return { key, bits: digits.join('').replaceAll('0', '').length }
  })
  candidates.sort((a, b) => b.bits - a.bits)
  return candidates.slice(0, count).map(({ key }) => key)
}

const deviationOf = (noise: number[]) =>
  Math.sqrt(noise.reduce((sum, x) => sum + x * x, 0) / noise.length)

/** Every figure but the counts is in units of the model's deviation. */
export function measure(
  layout: BucketLayout,
  rows: Rows,
  clients: ReturnType<typeof directClient>[],
  lookups: number,
) {
  const [grid] = layout.grids
  const table = clients[0].build(layout, rows)
  if (!table) throw new Error('the rows do not fit')
  const keys = noisiestKeys(grid, lookups)
  const [model, { keysPerReply }] = [modelOf(layout), gridShape(grid, 1)]
  const inDeviations = (coefficient: number) => {
    const steps = (coefficient * 2 ** grid.plainBits) / plainModulus
    return (steps - Math.round(steps)) / model.deviation
  }
  const byLookup = clients.flatMap((client) =>
    keys.map((key) =>
      decryptedDuring('decryptCoefficients', () => table.get([key], client)).flatMap((plaintext) =>
        Array.from(plaintext, inDeviations).filter((_, at) => at % keysPerReply === 0),
      ),
    ),
  )
  table.release()
  const all = byLookup.flat()
  const deviation = deviationOf(all)
  return {
    coefficients: all.length,
    limit: model.limit / model.deviation,
    deviation,
    noisiestLookup: Math.max(...byLookup.map(deviationOf)),
    largest: all.reduce((largest, x) => Math.max(largest, Math.abs(x)), 0),
    /** Against a Gaussian with the measured deviation, which has 63 in a million out there. */
    beyondFour: all.filter((x) => Math.abs(x) > 4 * deviation).length,
    gaussianBeyondFour: all.length * 6.334e-5,
  }
}

export const newClients = (count: number) =>
  Array.from({ length: count }, () => directClient('bucket'))
