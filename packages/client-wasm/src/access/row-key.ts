// A row key is a 16-byte locator, then an AES-128-GCM key. Mirrors `row_key.rs`.
import { BlindKvError } from '@blindkv/shared'
import { ctr, gcm } from '@noble/ciphers/aes.js'
import { concatBytes } from '@noble/hashes/utils.js'
import { padTo } from '../crypto/checks.ts'

export const ROW_KEY_BYTES = 32
const LOCATOR_BYTES = 16
const NONCE_BYTES = 12
const SHARD_KEY_END = 0xff

/** The key under which the engines hold a sealed row. */
export function engineKey(key: Uint8Array, rowKey: Uint8Array): Uint8Array {
  return concatBytes(key, Uint8Array.of(SHARD_KEY_END), rowKey.subarray(0, LOCATOR_BYTES))
}

/** A row that is sealed under a row key of zeros, and holds as many zeros as asked. */
function blankRow(length: number): Uint8Array {
  const nonce = new Uint8Array(NONCE_BYTES)
  const cipher = gcm(new Uint8Array(ROW_KEY_BYTES - LOCATOR_BYTES), nonce)
  return concatBytes(nonce, cipher.encrypt(new Uint8Array(length)))
}

function open(rowKey: Uint8Array, sealed: Uint8Array): Uint8Array {
  const key = rowKey.subarray(LOCATOR_BYTES)
  try {
    return gcm(key, sealed.subarray(0, NONCE_BYTES)).decrypt(sealed.subarray(NONCE_BYTES))
  } catch {
    // GCM leaves out this much work when the tag is wrong.
    ctr(key, new Uint8Array(ctr.blockSize)).encrypt(sealed)
    throw new BlindKvError('BAD_REPLY', 'a row failed its authentication')
  }
}

/** Puts `longest` bytes through the cipher, whether the row is long, short or missing. */
export function unseal(
  rowKey: Uint8Array,
  sealed: Uint8Array | undefined,
  longest: number = 0,
): Uint8Array | undefined {
  const empty = blankRow(0)
  blankRow(Math.max(0, longest - (sealed ?? empty).length))
  const plaintext = sealed ? open(rowKey, sealed) : open(new Uint8Array(ROW_KEY_BYTES), empty)
  return sealed && plaintext
}

/**
 * A row of a `grants` table is `value, 1, zeros`, or zeros alone for an absent key. This reads
 * `longest` bytes to find the 1.
 */
export function unpad(padded: Uint8Array | undefined, longest: number = 0): Uint8Array | undefined {
  const bytes = padTo(padded ?? new Uint8Array(), longest)
  let end = -1
  for (let at = 0; at < bytes.length; at++) end += (at - end) * +(bytes[at] !== 0)
  if (end === -1) return undefined
  if (bytes[end] !== 1) throw new BlindKvError('BAD_REPLY', 'a row is wrongly padded')
  return bytes.subarray(0, end)
}
