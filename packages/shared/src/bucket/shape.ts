import { FORMAT } from '../format.ts'
import type { Grid } from '../layout.ts'
import { PRESETS } from '../presets.ts'

const { gadgetBits, leavesPerQuery, replyGuardBits } = FORMAT.bucket
const { degree } = PRESETS.bucket

/** Sizes that follow from a grid. Mirrors `bucket/shape.rs`. */
export interface GridShape {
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
  const columnBits = 32 - Math.clz32(grid.columns - 1)
  const firstRowLeaf = 2 * columnBits * gadgetBits.length
  const leaves = firstRowLeaf + grid.rows * shards
  const replyBits = replyGuardBits.map((guard) => grid.plainBits + guard)
  return {
    columnBits,
    firstRowLeaf,
    leaves,
    queryCiphertexts: Math.ceil(leaves / leavesPerQuery),
    replyBits,
    replyBytes: (2 * grid.depth * degree * (replyBits[0] + replyBits[1])) / 8,
  }
}
