import { readFileSync } from 'node:fs'
import { type BucketLayout, INNER, PRESETS, SCALAR_BYTES } from '@blindkv/shared'
import { blake3 } from '@noble/hashes/blake3.js'
import { concatBytes, utf8ToBytes } from '@noble/hashes/utils.js'
import { expect, test, vi } from 'vitest'
import { centre } from '../../src/crypto/modular.ts'
import { unpack } from '../../src/crypto/packing.ts'
import { loadSeal } from '../../src/crypto/seal.ts'
import { Parameters, Secret } from '../../src/crypto/secret.ts'
import { encryptVectors } from '../../src/engines/product.ts'
import { loadCryptography } from '../../src/engines/session.ts'

const wasm = await WebAssembly.compile(
  readFileSync(new URL('../../dist/seal.wasm', import.meta.url)),
)
const { degree, primes } = PRESETS.bucket
const RANGE = 2 ** (8 * SCALAR_BYTES)
const scalarsOf = (bytes: Uint8Array) => unpack(bytes, 8 * SCALAR_BYTES)
const distance = (x: number) => x - RANGE * Math.round(x / RANGE)
const meanOf = (numbers: Float64Array) => numbers.reduce((a, b) => a + b) / numbers.length

test('the inner encryption is within the guidelines for a secret drawn like the errors', () => {
  expect(INNER.secretLength).toBeGreaterThanOrEqual(1024)
  expect(INNER.modulusBits).toBeLessThanOrEqual(28)
})

test("scalars hide the weights under a secret and errors with SEAL's spread, and no bias", async () => {
  const parameters = new Parameters(await loadSeal(wasm), PRESETS.bucket)
  const sampled = vi.spyOn(parameters, 'sampleErrors')
  const seed = utf8ToBytes('seed')
  const weights = Float64Array.from({ length: 4 * degree }, (_, row) => (row % 256) / 256)
  const [, , ...runs] = encryptVectors(new Secret(parameters), seed, [weights])
  const inner = parameters.reply
    .fromNtt(sampled.mock.results[0].value)
    .slice(0, INNER.secretLength)
    .map((residue) => centre(residue, primes[0]))
  expect(meanOf(inner.map((x) => x * x))).toSatisfy((variance) => variance > 8 && variance < 13)

  const context = utf8ToBytes('blindkv product')
  const words = new Int32Array(blake3(seed, { context, dkLen: 4 * weights.length }).buffer)
  const errors = scalarsOf(concatBytes(...runs)).map((scalar, row) => {
    const [start, at] = [row - (row % degree), row % degree]
    let masked = 0
    for (let power = 0; power < degree; power += 4) {
      const a = words[start + ((at - power + degree) % degree)] >> 4
      masked += (power <= at ? a : -a) * inner[power / 4]
    }
    return distance(scalar + masked / 16 - weights[row] * RANGE)
  })
  // Rounding alone would give 0.083, and rounding ties upwards a mean of 0.031.
  expect(meanOf(errors.map((x) => x * x))).toBeCloseTo(1 / 12 + 10.5 / 256, 1.8)
  expect(Math.abs(meanOf(errors))).toBeLessThan(0.017)
})

test('no two vectors share a mask: not in a request, in a retry, or in another tab', async () => {
  const grid = { longestValue: 9, rows: 512, columns: 2, depth: 1, plainBits: 8, band: 2 }
  const layout: BucketLayout = {
    engine: 'bucket',
    preset: 'bucket',
    salt: '0'.repeat(32),
    shards: 1,
    grids: [{ ...grid, scan: 'bytes' }],
  }
  const [key, length] = [utf8ToBytes('key'), grid.rows * grid.band * SCALAR_BYTES]
  const first = (await loadCryptography(wasm)).openSession('bucket')
  const second = (await loadCryptography(wasm)).openSession('bucket', first.exportSecret())
  const vectors = [first, first, second, second].flatMap((session, turn) => {
    if (turn < 3) session.prepare()
    const queries = session.encryptQueries(layout, [key, key])
    const ends = [queries.length / 2, queries.length].flatMap((end) => [end - length, end])
    return ends.map((end) => scalarsOf(queries.subarray(end - length, end)))
  })
  // Under one mask, two vectors would be close in all but two rows.
  for (const [index, one] of vectors.entries()) {
    for (const other of vectors.slice(0, index)) {
      const close = one.map((x, row) => +(Math.abs(distance(x - other[row])) < RANGE / 200))
      expect(meanOf(close)).toBeLessThan(0.05)
    }
  }
})
