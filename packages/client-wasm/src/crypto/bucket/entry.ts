/** A row inside a bucket. Mirrors `bucket/entry.rs`, which describes the format. */

import { FORMAT, type KeyHash, viewOf } from '@blindkv/shared'
import { equalBytes } from '@noble/ciphers/utils.js'
import { blake3 } from '@noble/hashes/blake3.js'
import { concatBytes } from '@noble/hashes/utils.js'
import { damaged } from '../checks.ts'

const WRITTEN = 2

export interface Entry {
  readonly masked: Uint8Array
  readonly nonce: Uint8Array
  readonly writeNumber: number
}

/** The entry with this key's tag, in a bucket's nonce and entries. It reads all, found or not. */
export function findEntry(bucket: Uint8Array, hash: KeyHash): Entry | undefined {
  let found: Entry | undefined
  const nonce = bucket.subarray(0, FORMAT.bucket.nonceBytes)
  let offset = nonce.length
  const varint = (): number => {
    let number = 0
    for (let scale = 1; scale < Number.MAX_SAFE_INTEGER; scale *= 128) {
      const byte = bucket[offset++] ?? 0
      number += (byte & 127) * scale
      if (byte < 128) return number
    }
    throw damaged('an entry has an endless number')
  }
  while (offset + FORMAT.tagBytes < bucket.length) {
    const tag = bucket.subarray(offset, offset + FORMAT.tagBytes)
    offset += tag.length
    const header = varint()
    if (header === 0) break
    const writeNumber = header % 4 === WRITTEN ? varint() : 0
    const start = offset
    offset += Math.floor(header / 4)
    if (offset > bucket.length) throw damaged('an entry runs past its bucket')
    const masked = bucket.subarray(start, offset)
    if (equalBytes(tag, hash.tag)) found = { masked, nonce, writeNumber }
  }
  return found
}

/** Makes a mask for the `longest` value whatever was found, so that the time taken is the same. */
export function unmask(
  entry: Entry | undefined,
  hash: KeyHash,
  longest: number,
): Uint8Array | undefined {
  const { nonce = new Uint8Array(), writeNumber = 0 } = entry ?? {}
  const number = new Uint8Array(8)
  viewOf(number).setBigUint64(0, BigInt(writeNumber), true)
  const mask = blake3.create({ key: hash.maskKey }).update(concatBytes(nonce, number)).xof(longest)
  if (entry && entry.masked.length > longest) throw damaged('an entry is longer than any value')
  return entry?.masked.map((byte, index) => byte ^ mask[index])
}
