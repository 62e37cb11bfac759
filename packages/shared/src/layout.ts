import * as v from 'valibot'
import { gridSchema } from './bucket/grid.ts'
import { gridShape } from './bucket/shape.ts'
import { FORMAT } from './format.ts'
import { integer } from './integer-schema.ts'

const { bucket, equality } = FORMAT

const common = {
  salt: v.pipe(v.string(), v.regex(new RegExp(`^[0-9a-f]{${2 * FORMAT.saltBytes}}$`))),
  shards: integer(1, FORMAT.maxShards),
}

const bucketLayoutSchema = v.object({
  engine: v.literal('bucket'),
  preset: v.literal('bucket'),
  ...common,
  grids: v.pipe(v.array(gridSchema), v.minLength(1), v.maxLength(bucket.maxClasses)),
})

const equalityLayoutSchema = v.object({
  engine: v.literal('equality'),
  preset: v.picklist(['equality-simd', 'equality-seal']),
  ...common,
  /** Ciphertexts in a reply. */
  planes: integer(1, equality.maxPlanes),
  /** Columns in each plane. Only the server uses it. */
  columns: integer(1, 2 ** 14),
})

export const layoutSchema = v.pipe(
  v.variant('engine', [bucketLayoutSchema, equalityLayoutSchema]),
  v.check(
    (layout) =>
      layout.engine === 'equality' ||
      layout.grids.every((grid) => gridShape(grid, 1).matrixRows * layout.shards <= bucket.maxRows),
    `a grid has more than ${bucket.maxRows} rows`,
  ),
)

export type BucketLayout = v.InferOutput<typeof bucketLayoutSchema>
export type EqualityLayout = v.InferOutput<typeof equalityLayoutSchema>
/** The public shape of a table: all that a client needs to form a query and read its reply. */
export type Layout = BucketLayout | EqualityLayout
