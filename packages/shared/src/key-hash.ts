import { blake3 } from '@noble/hashes/blake3.js'
import { concatBytes, hexToBytes } from '@noble/hashes/utils.js'
import { FORMAT } from './format.ts'

/** Independent pieces of one salted hash. Mirrors `key_hash.rs`. */
export interface KeyHash {
  /** The equality engine's four 16-bit chunks. */
  readonly fingerprint: readonly number[]
  /** Uniform 32-bit numbers that pick the bucket engine's row and first column. */
  readonly row: number
  readonly column: number
  /** Tells this key's row from others in a reply. */
  readonly tag: Uint8Array
  readonly maskKey: Uint8Array
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength)
}

export function hashKey(salt: string, key: Uint8Array): KeyHash {
  const digest = blake3(concatBytes(hexToBytes(salt), key), { dkLen: 56 })
  const view = viewOf(digest)
  return {
    fingerprint: [0, 2, 4, 6].map((offset) => view.getUint16(offset, true)),
    row: view.getUint32(8, true),
    column: view.getUint32(12, true),
    tag: digest.subarray(16, 16 + FORMAT.tagBytes),
    maskKey: digest.subarray(24),
  }
}

/**
 * The shard that holds a key. It ignores the salt, and the locator that access control appends
 * after a 0xff byte, so a row never moves between machines.
 */
export function shardOf(key: Uint8Array, shards: number): number {
  if (shards === 1) return 0
  const end = key.indexOf(0xff)
  return viewOf(blake3(end < 0 ? key : key.subarray(0, end))).getUint32(0, true) % shards
}
