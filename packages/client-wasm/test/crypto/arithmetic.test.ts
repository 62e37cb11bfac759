import { PRESETS } from '@blindkv/shared'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { addMod, mulMod, powMod, subMod } from '../../src/crypto/modular.ts'
import { addPolynomial } from '../../src/crypto/ntt.ts'
import { pack, unpack } from '../../src/crypto/packing.ts'

const PRIMES = Object.values(PRESETS).flatMap((preset) => [
  preset.plainModulus,
  ...preset.primes,
  ...preset.specialPrimes,
])

const below = (limit: number) =>
  fc.oneof(
    fc.constantFrom(0, 1, Math.floor(limit / 2), Math.ceil(limit / 2), limit - 1),
    fc.noBias(fc.bigInt(0n, BigInt(limit - 1))).map(Number),
  )
const operands = fc
  .constantFrom(...PRIMES)
  .chain((prime) => fc.tuple(below(prime), below(prime), fc.constant(prime)))

function power(base: bigint, exponent: bigint, prime: bigint): bigint {
  if (exponent === 0n) return 1n
  return (power((base * base) % prime, exponent / 2n, prime) * base ** (exponent % 2n)) % prime
}

test.each([
  ['mulMod', mulMod, (a, b, prime) => (a * b) % prime],
  ['addMod', addMod, (a, b, prime) => (a + b) % prime],
  ['subMod', subMod, (a, b, prime) => (a - b + prime) % prime],
  ['powMod', powMod, power],
])('%s agrees with BigInt under every shipped prime', async (_, actual, expected) => {
  const agrees = (numbers) => BigInt(actual(...numbers)) === expected(...numbers.map(BigInt))
  await fc.assert(fc.property(operands, agrees), { seed: 1, numRuns: 5000 })
})

test('mulMod is exact where the product lies next to a multiple or a half of the prime', async () => {
  const agrees = ([a, product, prime]) => {
    const inverse = power(BigInt(a), BigInt(prime - 2), BigInt(prime))
    const b = Number((inverse * BigInt(product)) % BigInt(prime))
    return a === 0 || mulMod(a, b, prime) === product
  }
  await fc.assert(fc.property(operands, agrees), { seed: 1, numRuns: 3000 })
})

test('a short polynomial has the NTT of the same one padded with zeros', async () => {
  const { degree, primes } = PRESETS.bucket
  const transformed = (coefficients) => {
    const limb = new Float64Array(degree)
    addPolynomial(limb, coefficients, primes[0], degree)
    return limb.join()
  }
  const agrees = (short) =>
    transformed(short) === transformed([...short, ...Array(degree - short.length).fill(0)])
  const polynomials = fc.array(below(primes[0]), { minLength: 1, maxLength: 300, size: 'max' })
  await fc.assert(fc.property(polynomials, agrees), { seed: 1, numRuns: 30, examples: [[[5]]] })
})

test.each(Array.from({ length: 50 }, (_, index) => index + 1))(
  'packs %i-bit numbers as the digits of one little-endian integer',
  async (width) => {
    const agrees = (numbers: number[]) => {
      const bytes = pack(Float64Array.from(numbers), width)
      const join = (digits, bits) =>
        Array.from(digits, BigInt).reduceRight((sum, digit) => (sum << BigInt(bits)) | digit, 0n)
      expect(join(bytes, 8)).toBe(join(numbers, width))
      expect([...unpack(bytes, width)]).toEqual(numbers)
    }
    const numbers = fc.array(below(2 ** width), { minLength: 64, maxLength: 64 })
    await fc.assert(fc.property(numbers, agrees), { seed: width, numRuns: 10 })
  },
)
