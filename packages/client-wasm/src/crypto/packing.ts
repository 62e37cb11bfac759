/** Numbers of up to 50 bits, end to end, least significant bit first. Mirrors `bits.rs`. */

import { bitLength, viewOf } from '@blindkv/shared'
import { padTo } from './checks.ts'

/** Bitwise operators take 32 bits, so a number goes in two pieces. */
const LOW_BITS = 25
const LOW_RANGE = 2 ** LOW_BITS

/** Together the numbers must fill whole 32-bit words. */
export function pack(numbers: Float64Array, width: number): Uint8Array {
  const bytes = new Uint8Array((numbers.length * width) / 8)
  const view = viewOf(bytes)
  const lowWidth = Math.min(width, LOW_BITS)
  let offset = 0
  let pending = 0
  let filled = 0
  for (let index = 0; index < 2 * numbers.length; index++) {
    const number = numbers[index >> 1]
    const high = Math.floor(number / LOW_RANGE)
    const piece = (index & 1 ? high : number - high * LOW_RANGE) | 0
    const pieceWidth = index & 1 ? width - lowWidth : lowWidth
    pending |= piece << filled
    filled += pieceWidth
    if (filled >= 32) {
      view.setInt32(offset, pending, true)
      offset += 4
      filled -= 32
      pending = piece >>> (pieceWidth - filled)
    }
  }
  return bytes
}

export function unpack(bytes: Uint8Array, width: number): Float64Array {
  const view = viewOf(padTo(bytes, bytes.length + 4))
  const lowWidth = Math.min(width, LOW_BITS)
  const piece = (position: number, bits: number): number =>
    (view.getInt32(position >>> 3, true) >>> (position & 7)) & ((1 << bits) - 1)
  const numbers = new Float64Array((8 * bytes.length) / width)
  for (let index = 0, position = 0; index < numbers.length; index++, position += width) {
    const high = piece(position + lowWidth, width - lowWidth)
    numbers[index] = piece(position, lowWidth) + high * LOW_RANGE
  }
  return numbers
}

/** A fresh ciphertext: its uniform half as a seed, and the other half in NTT form. */
export interface Seeded {
  readonly seed: Uint8Array
  readonly limbs: Float64Array[]
}

/** The pieces of a fresh ciphertext on the wire, with one prime for each limb. */
export function packSeeded({ seed, limbs }: Seeded, primes: readonly number[]): Uint8Array[] {
  return [seed, ...primes.map((prime, index) => pack(limbs[index], bitLength(prime)))]
}
