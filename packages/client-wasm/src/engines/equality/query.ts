import { type EqualityLayout, hashKey, shardOf } from '@blindkv/shared'
import { addPolynomial } from '../../crypto/ntt.ts'
import { packSeeded } from '../../crypto/packing.ts'
import type { Secret } from '../../crypto/secret.ts'

/** Slots that repeat with period 4 make a polynomial in X^(N/8). */
const COEFFICIENTS = 8

/** One ciphertext whose slots repeat the four chunks of the key's fingerprint. */
export function encryptEqualityQuery(
  secret: Secret,
  layout: EqualityLayout,
  key: Uint8Array,
): Uint8Array[] {
  const { preset, reply } = secret.parameters
  const { degree, primes, scheme } = preset
  const [lowest, ...others] = hashKey(layout.salt, key).fingerprint
  // The shard replaces the lowest bits, so that keys in different shards never match.
  const shardBits = 32 - Math.clz32(layout.shards - 1)
  const fingerprint = [
    ((lowest >> shardBits) << shardBits) | shardOf(key, layout.shards),
    ...others,
  ]
  const slots = new Uint32Array(degree).map((_, slot) => fingerprint[slot % fingerprint.length])
  const plaintext = reply.encodeSlots(slots)

  // BGV keeps its message in the low bits, and BFV in the high ones.
  const modulus = primes.reduce((product, prime) => product * BigInt(prime), 1n)
  const message = Array.from({ length: COEFFICIENTS }, (_, index) => {
    const coefficient = BigInt(plaintext[(index * degree) / COEFFICIENTS])
    return scheme === 'bgv' ? coefficient : (coefficient * modulus) / BigInt(preset.plainModulus)
  })
  const query = secret.encryptZero()
  for (const [index, prime] of primes.entries()) {
    const residues = message.map((coefficient) => Number(coefficient % BigInt(prime)))
    addPolynomial(query.limbs[index], residues, prime)
  }
  return packSeeded(query, primes)
}
