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

/** The shard that holds a key. It is unsalted, so a new layout moves no row between machines. */
export function shardOf(key: Uint8Array, shards: number): number {
  return shards === 1 ? 0 : viewOf(blake3(key)).getUint32(0, true) % shards
}
