import fc from 'fast-check'
import { expect, test } from 'vitest'
import { assembleDivision } from '../build/seal-wasm.ts'

const { exports } = (await WebAssembly.instantiate(await assembleDivision())).instance
const words = new BigUint64Array(exports.memory.buffer, 0, 4)

function divide(numerator: bigint, divisor: bigint) {
  words.set([numerator, numerator >> 64n])
  exports.divide(0, divisor, 16)
  return { remainder: words[0] | (words[1] << 64n), quotient: words[2] | (words[3] << 64n) }
}

const upTo = (bits: number) =>
  fc.integer({ min: 1, max: bits }).chain((length) => {
    const limit = 2n ** BigInt(length)
    return fc.oneof(fc.constantFrom(limit / 2n, limit - 1n), fc.noBias(fc.bigInt(1n, limit - 1n)))
  })

test("the division put into SEAL agrees with BigInt's", () => {
  const agrees = (numerator: bigint, divisor: bigint, shift: bigint) => {
    // An estimated digit is most often wrong beside a multiple of the divisor.
    const multiple = numerator - (numerator % (divisor << shift))
    return [numerator, multiple, BigInt.asUintN(128, multiple - 1n)].every((each) => {
      const { quotient, remainder } = divide(each, divisor)
      return quotient === each / divisor && remainder === each % divisor
    })
  }
  const property = fc.property(upTo(128), upTo(61), fc.constantFrom(0n, 32n), agrees)
  fc.assert(property, { seed: 1, numRuns: 20_000 })
})

test('it stops at a divisor that SEAL never has', () => {
  for (const divisor of [0n, 2n ** 61n, 2n ** 64n - 1n]) {
    expect(() => divide(1n, divisor)).toThrow(WebAssembly.RuntimeError)
  }
})
