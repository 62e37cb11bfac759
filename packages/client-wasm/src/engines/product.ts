/**
 * The client's side of a matrix of bytes times an encrypted vector. Mirrors `product/mod.rs`, which
 * has the mathematics.
 */

import { INNER, PRESETS, SCALAR_BYTES, viewOf } from '@blindkv/shared'
import { blake3 } from '@noble/hashes/blake3.js'
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js'
import { centre, lift, mulMod, subMod } from '../crypto/modular.ts'
import { addPolynomial, type Limb } from '../crypto/ntt.ts'
import type { Secret } from '../crypto/secret.ts'
import { encryptSparse } from './sparse.ts'

const { degree, primes } = PRESETS.bucket
const [prime] = primes

/** The secret is encrypted as a multiple of 2^-24 of the prime. */
const SECRET_UNIT = Math.round(prime / 2 ** 24)
const DROPPED_BITS = INNER.modulusBits - 8 * SCALAR_BYTES

const KEPT_MASKS = 16
const masks = new Map<string, Limb[]>()

/** The polynomials of the public matrix A, in NTT form. */
function maskOf(seed: Uint8Array, count: number): Limb[] {
  const name = `${bytesToHex(seed)} ${count}`
  const known = masks.get(name)
  if (known) return known
  const stream = blake3.create({ context: utf8ToBytes('blindkv product') }).update(seed)
  const mask = Array.from({ length: count }, () => {
    const words = viewOf(stream.xof(4 * degree))
    const limb = new Float64Array(degree)
    const word = (at: number): number => words.getInt32(4 * at, true) >> (32 - INNER.modulusBits)
    const coefficients = limb.map((_, at) => lift(word(at), prime))
    addPolynomial(limb, coefficients, prime)
    return limb
  })
  if (masks.size === KEPT_MASKS) masks.clear()
  masks.set(name, mask)
  return mask
}

/** Ties go to even: a bias would add up over all rows of a column. */
function writeScalar(bytes: Uint8Array, row: number, exact: number): void {
  const half = 2 ** (DROPPED_BITS - 1) - 1 + ((exact >> DROPPED_BITS) & 1)
  const scalar = (exact + half) >> DROPPED_BITS
  for (let at = 0; at < SCALAR_BYTES; at++) bytes[SCALAR_BYTES * row + at] = scalar >> (8 * at)
}

/**
 * The pieces of one encrypted vector for each matrix. A weight is a number modulo 1.
 *
 * Two vectors under one inner secret would show their difference, so it never leaves this call.
 */
export function encryptVectors(
  secret: Secret,
  seed: Uint8Array,
  vectors: readonly Float64Array[],
): Uint8Array[] {
  const { reply } = secret.parameters
  const inner = reply.fromNtt(secret.takeErrors()).slice(0, INNER.secretLength)
  const spaced = new Float64Array(degree)
  addPolynomial(spaced, inner, prime)
  const scaled = inner.map((coefficient) => mulMod(coefficient, SECRET_UNIT, prime))

  const runs = vectors.flatMap((weights) =>
    Array.from({ length: Math.ceil(weights.length / degree) }, (_, run) =>
      weights.subarray(run * degree, (run + 1) * degree),
    ),
  )
  const mask = maskOf(seed, runs.length)
  const scalars = runs.map((weights, run) => {
    const [limb, a] = [secret.takeErrors(), mask[run]]
    for (let at = 0; at < degree; at++) {
      limb[at] = subMod(limb[at], mulMod(a[at], spaced[at], prime), prime)
    }
    // No coefficient comes near the prime, so these are the exact integers.
    const masked = reply.fromNtt(limb)
    const bytes = new Uint8Array(SCALAR_BYTES * weights.length)
    for (let row = 0; row < weights.length; row++) {
      writeScalar(bytes, row, centre(masked[row], prime) + weights[row] * 2 ** INNER.modulusBits)
    }
    return bytes
  })
  return [...encryptSparse(secret, scaled, INNER.secretLength), ...scalars]
}
