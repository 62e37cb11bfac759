import { FORMAT } from '../format.ts'
import { PRESETS } from '../presets.ts'
import type { Grid } from './grid.ts'

const { gadgetBits, leavesPerQuery, replyGuardBits } = FORMAT.bucket
const { degree } = PRESETS.bucket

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
