import { BlindKvError, normalizeKey } from '@blindkv/shared'
import * as v from 'valibot'
import { parseRequest } from '../errors.ts'
import type { RowChunk } from './chunk.ts'
import { encodeRows, type Row } from './chunk.ts'

/** A string is stored as its UTF-8 bytes. */
export type Value = string | Uint8Array
export interface Put {
  readonly key: string
  readonly value: Value
}
export type Write = Put | { readonly key: string; readonly delete: true }

export const writeSchema = v.pipe(
  v.strictObject({
    key: v.string(),
    value: v.optional(v.union([v.string(), v.instance(Uint8Array)])),
    valueBase64: v.optional(v.pipe(v.string(), v.check(isBase64, 'this is not base64'))),
    delete: v.optional(v.literal(true)),
  }),
  v.check(
    (write) =>
      [write.value, write.valueBase64, write.delete].filter((part) => part !== undefined).length ===
      1,
    'give one of value, valueBase64 and delete',
  ),
)

/** Node's decoder skips what it does not know, which would store other bytes than were meant. */
function isBase64(text: string): boolean {
  return Buffer.from(text, 'base64').toString('base64') === text
}

function toRow(input: unknown, index: number): Row {
  const { key, value, valueBase64 } = parseRequest(writeSchema, input, `write ${index + 1}`)
  // Bytes are copied, since a generator may fill the same array for its next row.
  const bytes = value === undefined ? undefined : Buffer.from(value)
  return {
    key: Buffer.from(normalizeKey(key, false)),
    value: valueBase64 === undefined ? bytes : Buffer.from(valueBase64, 'base64'),
  }
}

/** Checks writes from JSON or from Node code. */
export function encodeWrites(writes: unknown): RowChunk {
  if (!Array.isArray(writes)) throw new BlindKvError('BAD_REQUEST', 'writes must be an array')
  return encodeRows(writes.map(toRow))
}

export async function* rowsOf(puts: Iterable<Put> | AsyncIterable<Put>): AsyncGenerator<Row> {
  let index = 0
  for await (const put of puts) yield toRow(put, index++)
}
