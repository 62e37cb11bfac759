import * as v from 'valibot'
import { FORMAT, integer, LAYOUT_FIELDS } from '../../format.ts'
import { PRESETS } from '../../presets.ts'
import { seededBytes, sum } from '../../sizes.ts'

const { bucket } = FORMAT
const { gadgetBits, leavesPerQuery, replyGuardBits } = bucket
const { degree, primes, keys } = PRESETS.bucket
/** The coefficients that the preset's automorphisms can tell apart. */
const LARGEST_TREE = 2 ** keys.filter((key) => key.automorphism !== null).length
/** What a query sends for each stored row of a byte scan. */
export const SCALAR_BYTES = 3

export const gridSchema = v.object({
  /** A value lives in the first grid whose longest value is long enough. */
  longestValue: integer(0, bucket.longestValue + bucket.valueHeadroom),
  /** Rows in each shard. */
  rows: integer(1, bucket.maxByteRows),
  /** Columns in each of the two halves. */
  columns: integer(1, bucket.maxColumns),
  /** Polynomials in each bucket. */
  depth: integer(1, bucket.maxDepth),
  plainBits: integer(bucket.minPlainBits, bucket.maxPlainBits),
  /** How the buckets are stored. Without it, as spectra. */
  scan: v.optional(v.picklist(['spectra', 'bytes'])),
  /** In a byte scan, each half of a row may be cut into so many stored rows. */
  band: v.optional(integer(1, bucket.maxColumns)),
  /** A query's leaves are so many coefficients apart, and the others are not sent. */
  spread: v.optional(integer(1, bucket.maxSpread)),
})

export type Grid = v.InferOutput<typeof gridSchema>

/** Sizes that follow from a grid. Mirrors `bucket/shape.rs`. */
export interface GridShape {
  readonly scansBytes: boolean
  /** Stored rows for each half of a row. Spectra in one row have one for each bucket. */
  readonly band: number
  /** Halves that are cut up are scanned as two matrices, each with its own selector. */
  readonly matrices: number
  /** In each shard. */
  readonly matrixRows: number
  /** Buckets that the scan leaves in each half, and the bits that pick one of them. */
  readonly candidates: number
  readonly columnBits: number
  /** In a byte scan all shards use the same vector, and these bits keep one shard's result. */
  readonly shardBits: number
  /** A query's leaves hold all those bits, once for each gadget term, then the rows of spectra. */
  readonly firstRowLeaf: number
  readonly leaves: number
  readonly spread: number
  readonly queryBytes: number
  /** Bits kept of each coefficient, for the two polynomials of a reply ciphertext. */
  readonly replyBits: readonly number[]
  readonly replyBytes: number
}

const bitsFor = (count: number): number => 32 - Math.clz32(count - 1)

export function gridShape(grid: Grid, shards: number): GridShape {
  const { rows, columns, spread = 1 } = grid
  const scansBytes = grid.scan === 'bytes'
  const band = !scansBytes && rows === 1 ? columns : (grid.band ?? 1)
  const [matrices, matrixRows, candidates] = [band > 1 ? 2 : 1, rows * band, columns / band]
  const [columnBits, shardBits] = [bitsFor(candidates), scansBytes ? bitsFor(shards) : 0]
  const firstRowLeaf = (2 * columnBits + shardBits) * gadgetBits.length
  const leaves = firstRowLeaf + (scansBytes ? 0 : matrices * matrixRows * shards)
  const leafBytes = Math.ceil(leaves / leavesPerQuery) * seededBytes(degree / spread, primes)
  const vectorBytes = seededBytes(degree, primes) + matrices * matrixRows * SCALAR_BYTES
  const replyBits = replyGuardBits.map((guard) => grid.plainBits + guard)
  return {
    scansBytes,
    band,
    matrices,
    matrixRows,
    candidates,
    columnBits,
    shardBits,
    firstRowLeaf,
    leaves,
    spread,
    queryBytes: leafBytes + (scansBytes ? vectorBytes : 0),
    replyBits,
    replyBytes: (2 * grid.depth * degree * (replyBits[0] + replyBits[1])) / 8,
  }
}

function hasFewEnoughRows(grid: Grid, shards: number): boolean {
  const { scansBytes, matrixRows } = gridShape(grid, shards)
  return scansBytes ? matrixRows <= bucket.maxByteRows : matrixRows * shards <= bucket.maxRows
}

function fitsTogether(grid: Grid, shards: number): boolean {
  const { scansBytes, candidates, leaves, spread } = gridShape(grid, shards)
  return (
    (scansBytes ? grid.plainBits === 8 && Number.isInteger(candidates) : (grid.band ?? 1) === 1) &&
    Number.isInteger(Math.log2(spread)) &&
    Math.min(leaves, leavesPerQuery) * spread <= LARGEST_TREE
  )
}

const schema = v.pipe(
  v.object({
    engine: v.literal('bucket'),
    preset: v.literal('bucket'),
    ...LAYOUT_FIELDS,
    grids: v.pipe(v.array(gridSchema), v.minLength(1), v.maxLength(bucket.maxClasses)),
  }),
  v.check(
    ({ grids, shards }) => grids.every((grid) => hasFewEnoughRows(grid, shards)),
    `a grid has more than ${bucket.maxRows} rows of spectra, or ${bucket.maxByteRows} of bytes`,
  ),
  v.check(
    ({ grids, shards }) => grids.every((grid) => fitsTogether(grid, shards)),
    "a grid's scan, band, spread and plaintext width do not fit together",
  ),
)

export type BucketLayout = v.InferOutput<typeof schema>

export const bucketFormat = {
  schema,
  queryBytes: ({ grids, shards }: BucketLayout): number =>
    sum(grids.map((grid) => gridShape(grid, shards).queryBytes)),
  replyCiphertextBytes: ({ grids, shards }: BucketLayout): number =>
    sum(grids.map((grid) => gridShape(grid, shards).replyBytes)),
}
