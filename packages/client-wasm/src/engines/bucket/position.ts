import { type Grid, type KeyHash, viewOf } from '@blindkv/shared'

/** Where a key's two buckets are in one shard of a grid. Mirrors `bucket/shape.rs`. */
export interface Position {
  readonly row: number
  /** One column in each half. */
  readonly columns: readonly number[]
}

export function positionOf(hash: KeyHash, { rows, columns }: Grid): Position {
  const first = hash.column % columns
  const sum = viewOf(hash.tag).getUint32(0, true) % columns
  return { row: hash.row % rows, columns: [first, (sum + columns - first) % columns] }
}
