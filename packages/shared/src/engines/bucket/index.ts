import * as v from 'valibot'
import { FORMAT, integer, LAYOUT_FIELDS } from '../../format.ts'
import { PRESETS } from '../../presets.ts'
import { sum } from '../../sizes.ts'

const { bucket } = FORMAT
const { gadgetBits, leavesPerQuery, replyGuardBits } = bucket
const { degree } = PRESETS.bucket

export const gridSchema = v.object({
  /** A value lives in the first grid whose longest value is long enough. */
  longestValue: integer(0, bucket.longestValue + bucket.valueHeadroom),
  /** Rows in each shard. */
  rows: integer(1, bucket.maxRows),
  /** Columns in each of the two halves. */
  columns: integer(1, bucket.maxColumns),
  /** Polynomials in each bucket. */
  depth: integer(1, bucket.maxDepth),
  plainBits: integer(bucket.minPlainBits, bucket.maxPlainBits),
})

export type Grid = v.InferOutput<typeof gridSchema>

/** Sizes that follow from a grid. Mirrors `bucket/shape.rs`. */
export interface GridShape {
  /** A grid of one row has a selector for each bucket, and no columns to fold. */
  readonly isDirect: boolean
  /** The selectors of one shard that make up one sum. A direct grid has two such sums. */
  readonly matrixRows: number
  /** Bits in a column number. */
  readonly columnBits: number
  /** A query's leaves hold both columns' bits, once for each gadget term, and then the rows. */
  readonly firstRowLeaf: number
  readonly leaves: number
  readonly queryCiphertexts: number
  /** Bits kept of each coefficient, for the two polynomials of a reply ciphertext. */
  readonly replyBits: readonly number[]
  readonly replyBytes: number
}

export function gridShape(grid: Grid, shards: number): GridShape {
  const isDirect = grid.rows === 1 && grid.columns > 1
  const matrixRows = isDirect ? grid.columns : grid.rows
  const columnBits = isDirect ? 0 : 32 - Math.clz32(grid.columns - 1)
  const firstRowLeaf = 2 * columnBits * gadgetBits.length
  const leaves = firstRowLeaf + (isDirect ? 2 : 1) * matrixRows * shards
  const replyBits = replyGuardBits.map((guard) => grid.plainBits + guard)
  return {
    isDirect,
    matrixRows,
    columnBits,
    firstRowLeaf,
    leaves,
    queryCiphertexts: Math.ceil(leaves / leavesPerQuery),
    replyBits,
    replyBytes: (2 * grid.depth * degree * (replyBits[0] + replyBits[1])) / 8,
  }
}

const schema = v.pipe(
  v.object({
    engine: v.literal('bucket'),
    preset: v.literal('bucket'),
    ...LAYOUT_FIELDS,
    grids: v.pipe(v.array(gridSchema), v.minLength(1), v.maxLength(bucket.maxClasses)),
  }),
  v.check(
    ({ grids, shards }) =>
      grids.every((grid) => gridShape(grid, 1).matrixRows * shards <= bucket.maxRows),
    `a grid has more than ${bucket.maxRows} rows`,
  ),
)

export type BucketLayout = v.InferOutput<typeof schema>

export const bucketFormat = {
  schema,
  queryCiphertexts: ({ grids, shards }: BucketLayout): number =>
    sum(grids.map((grid) => gridShape(grid, shards).queryCiphertexts)),
  replyCiphertextBytes: ({ grids, shards }: BucketLayout): number =>
    sum(grids.map((grid) => gridShape(grid, shards).replyBytes)),
}
