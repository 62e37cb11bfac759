// A row key is a 16-byte locator, then an AES-128-GCM key. Mirrors `row_key.rs`.
import { BlindKvError } from '@blindkv/shared'
import { gcm } from '@noble/ciphers/aes.js'
import { concatBytes } from '@noble/hashes/utils.js'

export const ROW_KEY_BYTES = 32
const LOCATOR_BYTES = 16
const NONCE_BYTES = 12
const SHARD_KEY_END = 0xff

/** The key under which the engines hold a sealed row. */
export function engineKey(key: Uint8Array, rowKey: Uint8Array): Uint8Array {
  return concatBytes(key, Uint8Array.of(SHARD_KEY_END), rowKey.subarray(0, LOCATOR_BYTES))
}

export function unseal(rowKey: Uint8Array, sealed: Uint8Array): Uint8Array {
  try {
    const cipher = gcm(rowKey.subarray(LOCATOR_BYTES), sealed.subarray(0, NONCE_BYTES))
    return cipher.decrypt(sealed.subarray(NONCE_BYTES))
  } catch {
    throw new BlindKvError('BAD_REPLY', 'a row failed its authentication')
  }
}

/** A row of a `grants` table is `value, 1, zeros`, or zeros alone for an absent key. */
export function unpad(padded: Uint8Array): Uint8Array | undefined {
  const end = padded.findLastIndex((byte) => byte !== 0)
  if (end === -1) return undefined
  if (padded[end] !== 1) throw new BlindKvError('BAD_REPLY', 'a row is wrongly padded')
  return padded.slice(0, end)
}
