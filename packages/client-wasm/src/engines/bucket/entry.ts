/**
 * A row inside a bucket. Mirrors `bucket/entry.rs`, which describes the format. Every loop runs a
 * number of times that the layout fixes, whatever the bucket holds.
 */

import { FORMAT, type KeyHash, viewOf } from '@blindkv/shared'
import { blake3 } from '@noble/hashes/blake3.js'
import { concatBytes } from '@noble/hashes/utils.js'
import { padTo } from '../../crypto/checks.ts'

const WRITTEN = 2
/** The most bytes that each varint takes. */
const HEADER_BYTES = 4
const WRITE_NUMBER_BYTES = 8
const SHORTEST_ENTRY = FORMAT.tagBytes + 1
const LONGEST_OVERHEAD = FORMAT.tagBytes + HEADER_BYTES + WRITE_NUMBER_BYTES

/** What a bucket holds for one key. Unless `isFound`, the entry is a stand-in. */
export interface Search {
  readonly isWellFormed: boolean
  readonly isFound: boolean
  readonly masked: Uint8Array
  readonly nonce: Uint8Array
  readonly writeNumber: number
}

function varintAt(bytes: Uint8Array, start: number, mostBytes: number): number {
  let number = 0
  for (let at = start + mostBytes - 1; at >= start; at--) {
    number = (bytes[at] & 127) + (bytes[at] & 128) * number
  }
  return number
}

function varintLength(bytes: Uint8Array, start: number, mostBytes: number): number {
  let length = 0
  for (let at = start + mostBytes - 1; at >= start; at--) length = 1 + (bytes[at] >> 7) * length
  return length
}

/** Looks for the key's tag in a bucket's nonce and entries. */
export function searchBucket(bucket: Uint8Array, { tag }: KeyHash): Search {
  const bytes = padTo(bucket, bucket.length + LONGEST_OVERHEAD)
  const view = viewOf(bytes)
  const [tagLow, tagHigh] = [0, 4].map((at) => viewOf(tag).getInt32(at, true))
  let offset = FORMAT.bucket.nonceBytes
  let [foundHeader, foundNumberAt, foundStart] = [0, 0, 0]
  // After the last entry, the steps that remain read the zeros there again and again.
  for (let step = 0; step * SHORTEST_ENTRY < bucket.length; step++) {
    const at = Math.min(offset, bucket.length)
    const header = varintAt(bytes, at + FORMAT.tagBytes, HEADER_BYTES)
    const numberAt = at + FORMAT.tagBytes + varintLength(bytes, at + FORMAT.tagBytes, HEADER_BYTES)
    const numberLength = varintLength(bytes, numberAt, WRITE_NUMBER_BYTES)
    const start = numberAt + numberLength * +(header % 4 === WRITTEN)
    const difference = (view.getInt32(at, true) ^ tagLow) | (view.getInt32(at + 4, true) ^ tagHigh)
    if (difference === 0) [foundHeader, foundNumberAt, foundStart] = [header, numberAt, start]
    offset += (start + (header >> 2) - at) * +(header !== 0)
  }
  return {
    isWellFormed: offset <= bucket.length,
    isFound: foundHeader !== 0,
    masked: bucket.subarray(foundStart, foundStart + (foundHeader >> 2)),
    nonce: bucket.subarray(0, FORMAT.bucket.nonceBytes),
    writeNumber: varintAt(bytes, foundNumberAt, WRITE_NUMBER_BYTES) * +(foundStart > foundNumberAt),
  }
}

/** Unmasks `longest` bytes, and gives those that are the entry's. */
export function unmask(
  { masked, nonce, writeNumber }: Search,
  { maskKey }: KeyHash,
  longest: number,
): Uint8Array {
  const number = new Uint8Array(8)
  viewOf(number).setBigUint64(0, BigInt(writeNumber), true)
  const mask = blake3.create({ key: maskKey }).update(concatBytes(nonce, number)).xof(longest)
  const value = padTo(masked.subarray(0, longest), longest)
  for (let at = 0; at < longest; at++) value[at] ^= mask[at]
  return value.subarray(0, masked.length)
}
