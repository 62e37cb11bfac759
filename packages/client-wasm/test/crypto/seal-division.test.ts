import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { divisionIn } from '../../src/crypto/seal-division.ts'

const memory = new WebAssembly.Memory({ initial: 1 })
const division = divisionIn(() => memory)

function divide(numerator: bigint, divisor: bigint) {
  const words = new BigUint64Array(memory.buffer, 8, 4)
  words.set([numerator, numerator >> 64n])
  division(8, BigInt.asIntN(64, divisor), 24)
  return { remainder: words[0] | (words[1] << 64n), quotient: words[2] | (words[3] << 64n) }
}

const upTo = (bits: number) =>
  fc.integer({ min: 1, max: bits }).chain((length) => {
    const limit = 2n ** BigInt(length)
    return fc.oneof(fc.constantFrom(limit / 2n, limit - 1n), fc.noBias(fc.bigInt(1n, limit - 1n)))
  })

test("the division that SEAL imports agrees with BigInt's", async () => {
  const agrees = (numerator: bigint, divisor: bigint, shift: bigint) => {
    // An estimated digit is most often wrong beside a multiple of the divisor.
    const multiple = numerator - (numerator % (divisor << shift))
    return [numerator, multiple, BigInt.asUintN(128, multiple - 1n)].every((each) => {
      const { quotient, remainder } = divide(each, divisor)
      return quotient === each / divisor && remainder === each % divisor
    })
  }
  const property = fc.property(upTo(128), upTo(64), fc.constantFrom(0n, 16n, 48n), agrees)
  await fc.assert(property, { seed: 1, numRuns: 20_000 })
})

test('it follows memory that has grown', () => {
  divide(1n, 1n)
  memory.grow(1)
  expect(divide(17n, 5n)).toEqual({ quotient: 3n, remainder: 2n })
})
