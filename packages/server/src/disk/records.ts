/**
 * A table is one LMDB database. The first byte of a record's key says what the record holds.
 * This is the stored format: docs/storage.md describes it, and later releases must read it.
 */
import { createHash } from 'node:crypto'
import { bufferOf, type Row } from '../rows/chunk.ts'
import type { TableInfo } from './types.ts'

export const KIND = { info: 0, length: 1, state: 2, longRow: 3, row: 4, digest: 5 } as const

/** LMDB's keys stop at 1,978 bytes, so a longer key is filed under its hash. */
const LONGEST_INLINE_KEY = 1024

/** A record to put, or without a value to delete. */
export type Change = readonly [key: Uint8Array, value: Uint8Array | undefined]

export function recordKey(kind: number, rest: Uint8Array): Buffer {
  const key = Buffer.allocUnsafe(1 + rest.length)
  key[0] = kind
  key.set(rest, 1)
  return key
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4)
  bytes.writeUInt32BE(value)
  return bytes
}

export const INFO_KEY = Uint8Array.of(KIND.info)

export const DIGEST_KEY = Uint8Array.of(KIND.digest)

export const digestChange = (sum: number): Change => [DIGEST_KEY, uint32(sum)]

export function infoChange(info: TableInfo): Change {
  return [INFO_KEY, Buffer.from(JSON.stringify(info))]
}

export function lengthChange(length: number, rows: number): Change {
  return [recordKey(KIND.length, uint32(length)), rows > 0 ? Buffer.from(`${rows}`) : undefined]
}

export function readLength(key: Uint8Array, value: Uint8Array): [length: number, rows: number] {
  return [bufferOf(key).readUInt32BE(0), Number(bufferOf(value).toString())]
}

export function stateKey(name: string): Buffer {
  const bytes = Buffer.from(name)
  if (bytes.length > LONGEST_INLINE_KEY) {
    throw new RangeError(`a state name of ${bytes.length} bytes is over ${LONGEST_INLINE_KEY}`)
  }
  return recordKey(KIND.state, bytes)
}

export function rowKey(key: Uint8Array): Buffer {
  return key.length > LONGEST_INLINE_KEY
    ? recordKey(KIND.longRow, createHash('sha256').update(key).digest())
    : recordKey(KIND.row, key)
}

export function rowValue(key: Uint8Array, value: Uint8Array): Uint8Array {
  return key.length > LONGEST_INLINE_KEY ? Buffer.concat([uint32(key.length), key, value]) : value
}

/** The row in a record of the kind `longRow`, as views into it. */
export function readLongRow(value: Uint8Array): Required<Row> {
  const valueStart = 4 + bufferOf(value).readUInt32BE(0)
  return { key: value.subarray(4, valueStart), value: value.subarray(valueStart) }
}
