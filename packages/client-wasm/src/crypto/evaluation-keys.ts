/**
 * Key-switching keys, as `key_switch.rs` uses them. The key for s' has a row for each digit: a
 * fresh encryption of zero from SEAL, plus P * s' under that digit's primes, where P is the product
 * of the key's special primes. This is the only place where the secret is used outside SEAL.
 */

import { type KeySpec, keyDigits, keyPrimes, sum } from '@blindkv/shared'
import { concatBytes } from '@noble/hashes/utils.js'
import { addMod, mulMod } from './modular.ts'
import { automorphismSources } from './ntt.ts'
import { packSeeded } from './packing.ts'
import type { Secret } from './secret.ts'

function keyRow(secret: Secret, key: KeySpec, digit: number): Uint8Array[] {
  const { preset } = secret.parameters
  const { degree, primes, primesPerDigit } = preset
  const { seed, limbs } = secret.encryptZero()
  const sources = key.automorphism === null ? null : automorphismSources(key.automorphism, degree)
  const end = Math.min(key.primes, (digit + 1) * primesPerDigit)
  for (let index = digit * primesPerDigit; index < end; index++) {
    const [prime, limb, s] = [primes[index], limbs[index], secret.limbs[index]]
    const factor = preset.specialPrimes
      .slice(0, key.specialPrimes)
      .reduce((product, special) => mulMod(product, special % prime, prime), 1)
    for (let at = 0; at < degree; at++) {
      const other = sources ? s[sources[at]] : mulMod(s[at], s[at], prime)
      limb[at] = addMod(limb[at], mulMod(other, factor, prime), prime)
    }
  }
  const sent = [...limbs.slice(0, key.primes), ...limbs.slice(primes.length)]
  return packSeeded({ seed, limbs: sent }, keyPrimes(preset, key))
}

export function evaluationKeys(secret: Secret, onProgress?: (done: number) => void): Uint8Array {
  const { preset } = secret.parameters
  const rows = sum(preset.keys.map((key) => keyDigits(preset, key)))
  const pieces: Uint8Array[][] = []
  for (const key of preset.keys) {
    for (let digit = 0; digit < keyDigits(preset, key); digit++) {
      pieces.push(keyRow(secret, key, digit))
      onProgress?.(pieces.length / rows)
    }
  }
  return concatBytes(...pieces.flat())
}
