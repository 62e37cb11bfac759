import { type Grid, gridShape, type KeyHash, viewOf } from '@blindkv/shared'
import { concatBytes, hexToBytes } from '@noble/hashes/utils.js'

/** Where one of a key's two buckets is in one shard of a grid. Mirrors `bucket/shape.rs`. */
export interface Position {
  readonly bucket: number
  /** Where its cell is stored, and the column of the first polynomial. */
  readonly matrix: number
  readonly row: number
  readonly column: number
  /** Its number among the buckets that the scan leaves in its half. */
  readonly candidate: number
}

/** One in each half. */
export function positionsOf(hash: KeyHash, grid: Grid): Position[] {
  const { rows, columns, depth } = grid
  const { band, matrices, candidates, split } = gridShape(grid, 1)
  const [row, first] = [hash.row % rows, hash.column % columns]
  const sum = viewOf(hash.tag).getUint32(0, true) % columns
  return [first, (sum + columns - first) % columns].map((column, half) => {
    const [matrix, start] = matrices === 2 ? [half, 0] : [0, half * candidates]
    const candidate = column % candidates
    return {
      bucket: (2 * row + half) * columns + column,
      matrix,
      row: row * band + Math.floor(column / candidates),
      column: Math.floor((start + candidate) / split) * depth,
      candidate,
    }
  })
}

/** Numbers as hashes take them. */
export function wordsOf(...numbers: number[]): Uint8Array {
  const words = new Uint8Array(4 * numbers.length)
  for (const [index, number] of numbers.entries()) viewOf(words).setUint32(4 * index, number, true)
  return words
}

/** What a byte scan's public randomness comes from. */
export function seedOf(salt: string, gridNumber: number): Uint8Array {
  return concatBytes(hexToBytes(salt), wordsOf(gridNumber))
}
