/** Reads a row out of FastPIR's reply. `equality/record.rs` describes the format. */

import { bitLength, type EqualityLayout, FORMAT, hashKey, PRESETS, viewOf } from '@blindkv/shared'
import { equalBytes } from '@noble/ciphers/utils.js'
import { blake3 } from '@noble/hashes/blake3.js'
import { checksumOf, damaged } from '../../crypto/checks.ts'
import { subMod } from '../../crypto/modular.ts'
import type { Limb } from '../../crypto/ntt.ts'
import { unpack } from '../../crypto/packing.ts'
import type { Secret } from '../../crypto/secret.ts'

const { missPattern, startMarker } = FORMAT.equality
/** Where a record's fields start, after its marker and checksum. */
const LENGTH_AT = FORMAT.checksumBytes
const TAG_AT = LENGTH_AT + 4
const VALUE_AT = TAG_AT + FORMAT.tagBytes

/** A plane has a byte for each slot at most. */
export function longestRecord({ planes, preset }: EqualityLayout): number {
  return planes * PRESETS[preset].degree
}

/** Each plane's slots, less the miss pattern. */
function decryptPlanes(secret: Secret, planes: number, reply: Uint8Array): Limb[] {
  const { degree, primes, plainModulus } = secret.parameters.preset
  const residues = unpack(reply, bitLength(primes[0]))
  if (residues.some((residue) => residue >= primes[0])) throw damaged('a residue is out of range')
  const part = (index: number): Limb => residues.subarray(index * degree, (index + 1) * degree)
  return Array.from({ length: planes }, (_, plane) =>
    secret
      .decryptSlots([part(2 * plane), part(2 * plane + 1)])
      .map((slot) => subMod(slot, missPattern, plainModulus)),
  )
}

/** Every step covers the whole reply, so that the time taken shows neither a hit nor its length. */
export function decryptEqualityReply(
  secret: Secret,
  layout: EqualityLayout,
  key: Uint8Array,
  reply: Uint8Array,
): Uint8Array | undefined {
  const planes = decryptPlanes(secret, layout.planes, reply)
  const cycle = planes[0].length / 2
  // The row starts at its marker, goes to the planes in turn, and runs leftwards round its cycle.
  let marker = -1
  for (let slot = 0; slot < 2 * cycle; slot++) if (planes[0][slot] === startMarker) marker = slot
  const start = Math.max(marker, 0)
  const record = new Uint8Array(2 * (planes.length * cycle - 1))
  const view = viewOf(record)
  let stray = 0
  for (let word = 0; word < planes.length * cycle; word++) {
    const plane = planes[word % planes.length]
    const slot = (start & cycle) + ((start - Math.floor(word / planes.length)) & (cycle - 1))
    stray |= plane[slot ^ cycle]
    if (word === 0) stray |= marker < 0 ? plane[slot] : 0
    else {
      stray |= plane[slot] & startMarker
      view.setUint16(2 * (word - 1), plane[slot], true)
    }
  }

  // Garbage decrypts without complaint, so every slot outside the row must be exactly zero.
  const end = marker < 0 ? 0 : VALUE_AT + view.getUint32(LENGTH_AT, true)
  for (let at = 0; at < record.length; at++) stray |= record[at] * +(at >= end)
  const checksum = checksumOf(record.subarray(LENGTH_AT, end))
  // The rest is hashed only to take the time, from a word's edge since the hash is faster there.
  checksumOf(record.subarray(end - (end % 4)))
  const isWhole = equalBytes(checksum, record.subarray(0, LENGTH_AT)) && end <= record.length
  const { tag, maskKey } = hashKey(layout.salt, key)
  const value = blake3.create({ key: maskKey }).xof(record.length - VALUE_AT)
  for (let at = 0; at < value.length; at++) value[at] ^= record[VALUE_AT + at]
  if (stray !== 0 || (marker >= 0 && !isWhole)) {
    throw damaged('it decrypts to neither a row nor the pattern for a miss')
  }
  // Another key's row comes back if the two share a fingerprint.
  const isOurs = marker >= 0 && equalBytes(record.subarray(TAG_AT, VALUE_AT), tag)
  return isOurs ? value.subarray(0, end - VALUE_AT) : undefined
}
