/** SEAL 4.1's uncompressed serialisation: the only way to and from its objects' coefficients. */

import { FORMAT, viewOf } from '@blindkv/shared'
import { concatBytes } from '@noble/hashes/utils.js'
import { padTo } from './checks.ts'
import type { Limb } from './ntt.ts'
import type { Seeded } from './packing.ts'

/** Magic number, header length, version 4.1, no compression, two reserved bytes. */
const HEADER_START = Uint8Array.of(0x5e, 0xa1, 0x10, 4, 1, 0, 0, 0)
const HEADER_BYTES = 16
const PARAMETER_ID_BYTES = 32
/** Where the coefficients start: after the fields, and a nested array's header and length. */
const PLAINTEXT_DATA = HEADER_BYTES + PARAMETER_ID_BYTES + 16 + HEADER_BYTES + 8
const CIPHERTEXT_DATA = HEADER_BYTES + PARAMETER_ID_BYTES + 41 + HEADER_BYTES + 8
/** The scale, which only CKKS uses, as the double 1.0. */
const UNIT_SCALE = Uint8Array.of(0, 0, 0, 0, 0, 0, 0xf0, 0x3f)
const WORD = 2 ** 32

function words(...numbers: number[]): Uint8Array {
  return new Uint8Array(BigUint64Array.from(numbers, BigInt).buffer)
}

function writeLimb(bytes: Uint8Array, limb: Limb): void {
  const view = viewOf(bytes)
  for (let at = 0; at < limb.length; at++) {
    view.setUint32(8 * at, limb[at], true)
    view.setUint32(8 * at + 4, limb[at] / WORD, true)
  }
}

function readLimbs(bytes: Uint8Array, start: number, count: number, degree: number): Limb[] {
  return Array.from({ length: count }, (_, index) => {
    const view = viewOf(bytes.subarray(start + 8 * index * degree))
    const limb = new Float64Array(degree)
    for (let at = 0; at < degree; at++) {
      limb[at] = view.getUint32(8 * at, true) + view.getUint32(8 * at + 4, true) * WORD
    }
    return limb
  })
}

/** An object: a header and its fields, then a nested array with a header of its own. */
function frame(fields: Uint8Array, limbs: readonly Limb[]): Uint8Array {
  const count = limbs.length * limbs[0].length
  const arrayBytes = HEADER_BYTES + 8 + 8 * count
  const bytes = new Uint8Array(HEADER_BYTES + fields.length + arrayBytes)
  const head = concatBytes(
    HEADER_START,
    words(bytes.length),
    fields,
    HEADER_START,
    words(arrayBytes, count),
  )
  bytes.set(head)
  for (const [index, limb] of limbs.entries()) {
    writeLimb(bytes.subarray(head.length + 8 * index * limb.length), limb)
  }
  return bytes
}

export function frameSecretKey(parameterId: Uint8Array, limbs: readonly Limb[]): Uint8Array {
  const count = words(limbs.length * limbs[0].length)
  return frame(concatBytes(parameterId, count, UNIT_SCALE), limbs)
}

/** A ciphertext under one prime. */
export function frameCiphertext(
  parameterId: Uint8Array,
  parts: readonly Limb[],
  isNttForm: boolean,
): Uint8Array {
  const sizes = words(parts.length, parts[0].length, 1)
  const correctionFactor = words(1)
  const form = Uint8Array.of(+isNttForm)
  return frame(concatBytes(parameterId, form, sizes, UNIT_SCALE, correctionFactor), parts)
}

/** SEAL drops a plaintext's leading zeros. A secret key is saved as a plaintext too. */
export function readPlaintext(bytes: Uint8Array, primes: number, degree: number): Limb[] {
  return readLimbs(
    padTo(bytes, PLAINTEXT_DATA + 8 * primes * degree),
    PLAINTEXT_DATA,
    primes,
    degree,
  )
}

/** The limbs of c0. */
export function readCiphertext(bytes: Uint8Array, primes: number, degree: number): Limb[] {
  return readLimbs(bytes, CIPHERTEXT_DATA, primes, degree)
}

export function readSeeded(bytes: Uint8Array, primes: number, degree: number): Seeded {
  return { seed: bytes.slice(-FORMAT.seedBytes), limbs: readCiphertext(bytes, primes, degree) }
}
