import * as v from 'valibot'
import { FORMAT } from '../format.ts'
import { bucketFormat } from './bucket/index.ts'
import { equalityFormat } from './equality/index.ts'
import { scoresFormat } from './scores/index.ts'

const FORMATS = { bucket: bucketFormat, equality: equalityFormat, scores: scoresFormat }

/** Those that find a row by its key. */
export const ENGINES = ['bucket', 'equality'] as const
export type Engine = (typeof ENGINES)[number]

export const layoutSchema = v.variant(
  'engine',
  Object.values(FORMATS).map(({ schema }) => schema),
)
export const rowsLayoutSchema = v.variant(
  'engine',
  ENGINES.map((engine) => FORMATS[engine].schema),
)

/** The public shape of a part: all that a client needs to form a query and read its reply. */
export type Layout = v.InferOutput<typeof layoutSchema>

/** Scores share the bucket engine's keys, threads and queue. */
export const familyOf = (engine: Layout['engine']): Engine =>
  engine === 'scores' ? 'bucket' : engine

interface EngineFormat {
  queryBytes(layout: Layout): number
  checkedBytes?(layout: Layout): number
  keysPerReply(layout: Layout): number
  replyCiphertextBytes(layout: Layout, keys: number): number
}

const formatOf = ({ engine }: Layout): EngineFormat => FORMATS[engine]

/** The exact length of the query for one key. */
export const queryBytes = (layout: Layout): number => formatOf(layout).queryBytes(layout)

/** How much of a query its reply's checksum covers: usually its first seed. */
export const checkedBytes = (layout: Layout): number =>
  formatOf(layout).checkedBytes?.(layout) ?? FORMAT.seedBytes

/** A request's queries are answered in groups of so many, and the last may be smaller. */
export const keysPerReply = (layout: Layout): number => formatOf(layout).keysPerReply(layout)

/** The exact length of the replies to a request with so many queries. */
export function replyBytes(layout: Layout, count = 1): number {
  const one = (keys: number): number =>
    keys && formatOf(layout).replyCiphertextBytes(layout, keys) + FORMAT.checksumBytes
  const most = keysPerReply(layout)
  return Math.floor(count / most) * one(most) + one(count % most)
}

/** The longest value that a table accepts. Engines hold a little more, for row encryption. */
export const longestValue = (engine: Engine): number => FORMAT[engine].longestValue

export const MAX_KEYS_PER_LOOKUP = 256
export const MAX_LOOKUP_BYTES = 128 * 2 ** 20

/** How many keys one request may ask for. */
export function maxKeysPerLookup(layout: Layout): number {
  const fitting = Math.floor(MAX_LOOKUP_BYTES / (queryBytes(layout) + replyBytes(layout)))
  return Math.max(1, Math.min(MAX_KEYS_PER_LOOKUP, fitting))
}
