import * as v from 'valibot'
import format from './format.json' with { type: 'json' }

/** Constants of the wire and row formats. The addon compiles in the same JSON file. */
export const FORMAT = format

export const integer = (min: number, max: number) =>
  v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max))

/** The fields of every engine's layout. */
export const LAYOUT_FIELDS = {
  salt: v.pipe(v.string(), v.regex(new RegExp(`^[0-9a-f]{${2 * FORMAT.saltBytes}}$`))),
  shards: integer(1, FORMAT.maxShards),
}
