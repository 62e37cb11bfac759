import * as v from 'valibot'
import { FORMAT } from '../format.ts'
import { integer } from '../integer-schema.ts'

const { bucket } = FORMAT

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
