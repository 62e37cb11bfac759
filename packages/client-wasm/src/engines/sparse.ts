import { PRESETS } from '@blindkv/shared'
import { addPolynomial, keepEvery } from '../crypto/ntt.ts'
import { packSeeded } from '../crypto/packing.ts'
import type { Secret } from '../crypto/secret.ts'

const { degree, primes } = PRESETS.bucket
const [prime] = primes

/**
 * The pieces of a ciphertext whose message is in `count` evenly spaced coefficients. Only those are
 * sent of c0, and the server clears the rest.
 */
export function encryptSparse(secret: Secret, message: Float64Array, count: number): Uint8Array[] {
  const { seed, limbs } = secret.encryptZero()
  addPolynomial(limbs[0], message, prime, count)
  return packSeeded({ seed, limbs: [keepEvery(degree / count, limbs[0], prime)] }, primes)
}
