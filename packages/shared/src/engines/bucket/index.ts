import * as v from 'valibot'
import { FORMAT, integer, LAYOUT_FIELDS } from '../../format.ts'
import { PRESETS } from '../../presets.ts'
import { seededBytes, sum } from '../../sizes.ts'

const { bucket } = FORMAT
const { gadgetBits, leavesPerQuery, replyGuardBits } = bucket
const { degree, primes } = PRESETS.bucket
/** What a query sends for each stored row of a byte scan. */
export const SCALAR_BYTES = 3
/** With these, a byte scan's inner encryption has 128-bit security. */
export const INNER = { secretLength: 1024, modulusBits: 28 }

/** Of an encrypted vector with so many rows, and its inner secret. */
export const vectorBytes = (rows: number): number =>
  seededBytes(INNER.secretLength, primes) + rows * SCALAR_BYTES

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
  /** Each half of a row may be cut into so many stored rows. */
  band: v.optional(integer(1, bucket.maxColumns)),
  /** Buckets that are interleaved in one polynomial. */
  split: v.optional(integer(1, bucket.maxSplit)),
})

export type Grid = v.InferOutput<typeof gridSchema>

/** Sizes that follow from a grid. Mirrors `bucket/shape.rs`. */
export interface GridShape {
  readonly scansBytes: boolean
  /** Stored rows for each half of a row. */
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
  /** The coefficients that are sent of each ciphertext of leaves. */
  readonly tree: number
  readonly queryBytes: number
  readonly split: number
  /** In the result for one key, and how many keys' results can share them. */
  readonly resultCiphertexts: number
  readonly keysPerReply: number
  /** Bits kept of each coefficient, for the two polynomials of a reply ciphertext. */
  readonly replyBits: readonly number[]
}

const bitsFor = (count: number): number => 32 - Math.clz32(count - 1)

export function gridShape(grid: Grid, shards: number): GridShape {
  const { rows, columns, band = 1, split = 1 } = grid
  const scansBytes = grid.scan === 'bytes'
  const [matrices, matrixRows, candidates] = [band > 1 ? 2 : 1, rows * band, columns / band]
  const [columnBits, shardBits] = [bitsFor(candidates), scansBytes ? bitsFor(shards) : 0]
  const firstRowLeaf = (2 * columnBits + shardBits) * gadgetBits.length
  const leaves = firstRowLeaf + (scansBytes ? 0 : matrices * matrixRows * shards)
  const tree = 2 ** bitsFor(Math.min(Math.max(leaves, 2), leavesPerQuery))
  const leafBytes = Math.ceil(leaves / leavesPerQuery) * seededBytes(tree, primes)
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
    tree,
    queryBytes: leafBytes + (scansBytes ? vectorBytes(matrices * matrixRows) : 0),
    split,
    resultCiphertexts: split > 1 ? 1 : 2 * grid.depth,
    keysPerReply: Math.ceil(split / 2),
    replyBits: replyGuardBits.map((guard) => grid.plainBits + guard),
  }
}

/** Of c0, only the coefficients in use are sent. */
function gridReplyBytes(grid: Grid, keys: number): number {
  const { resultCiphertexts, keysPerReply, replyBits } = gridShape(grid, 1)
  const bits = (keys / keysPerReply) * replyBits[0] + Math.ceil(keys / keysPerReply) * replyBits[1]
  return (resultCiphertexts * degree * bits) / 8
}

function hasFewEnoughRows(grid: Grid, shards: number): boolean {
  const { scansBytes, matrixRows } = gridShape(grid, shards)
  return scansBytes ? matrixRows <= bucket.maxByteRows : matrixRows * shards <= bucket.maxRows
}

function fitsTogether(grid: Grid): boolean {
  const { scansBytes, candidates, split } = gridShape(grid, 1)
  return (
    (!scansBytes || grid.plainBits === 8) &&
    [candidates / split, Math.log2(split)].every(Number.isInteger) &&
    (split === 1 || grid.depth === 1)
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
    ({ grids }) => grids.every(fitsTogether),
    "a grid's scan, band, split and plaintext width do not fit together",
  ),
)

export type BucketLayout = v.InferOutput<typeof schema>

export const bucketFormat = {
  schema,
  queryBytes: ({ grids, shards }: BucketLayout): number =>
    sum(grids.map((grid) => gridShape(grid, shards).queryBytes)),
  keysPerReply: ({ grids }: BucketLayout): number =>
    Math.max(...grids.map((grid) => gridShape(grid, 1).keysPerReply)),
  replyCiphertextBytes: ({ grids }: BucketLayout, keys: number): number =>
    sum(grids.map((grid) => gridReplyBytes(grid, keys))),
}
