import { expect, test } from 'vitest'
import { PRESET_NAMES, PRESETS } from '../src/index.ts'

/** The most modulus bits for 128-bit security with a ternary secret, by degree. */
const LIMITS = {
  'the 2018 standard': { 4096: 109, 32768: 881 },
  'the 2024 guidelines': { 4096: 106, 32768: 868 },
}

test.each(PRESET_NAMES)('%s is inside both security tables', (name) => {
  const { degree, primes, specialPrimes } = PRESETS[name]
  const modulus = [...primes, ...specialPrimes].map(BigInt).reduce((a, b) => a * b)
  for (const [source, bits] of Object.entries(LIMITS)) {
    expect(modulus.toString(2).length, source).toBeLessThanOrEqual(bits[degree])
  }
})
