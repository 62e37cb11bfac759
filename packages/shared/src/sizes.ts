import { gridShape } from './bucket/shape.ts'
import { FORMAT } from './format.ts'
import type { Layout } from './layout.ts'
import { type KeySpec, PRESETS, type Preset, type PresetName } from './presets.ts'

export const sum = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0)

export function bitLength(value: number): number {
  return value.toString(2).length
}

/** A polynomial on the wire: each prime's residues in turn, bit-packed. */
export function polynomialBytes(degree: number, primes: readonly number[]): number {
  return (degree * sum(primes.map(bitLength))) / 8
}

/** A fresh ciphertext on the wire: the seed of its uniform half, then the other half. */
export function seededBytes(degree: number, primes: readonly number[]): number {
  return FORMAT.seedBytes + polynomialBytes(degree, primes)
}

export function keyPrimes(preset: Preset, key: KeySpec): number[] {
  return [
    ...preset.primes.slice(0, key.primes),
    ...preset.specialPrimes.slice(0, key.specialPrimes),
  ]
}

export function keyDigits(preset: Preset, key: KeySpec): number {
  return Math.ceil(key.primes / preset.primesPerDigit)
}

/** The exact length of an upload of evaluation keys. */
export function evaluationKeyBytes(name: PresetName): number {
  const preset = PRESETS[name]
  return sum(
    preset.keys.map(
      (key) => keyDigits(preset, key) * seededBytes(preset.degree, keyPrimes(preset, key)),
    ),
  )
}

/** The exact length of the query for one key. */
export function queryBytes(layout: Layout): number {
  const { degree, primes } = PRESETS[layout.preset]
  const ciphertexts =
    layout.engine === 'equality'
      ? 1
      : sum(layout.grids.map((grid) => gridShape(grid, layout.shards).queryCiphertexts))
  return ciphertexts * seededBytes(degree, primes)
}

/** The exact length of the reply to one query. */
export function replyBytes(layout: Layout): number {
  const { degree, primes } = PRESETS[layout.preset]
  const ciphertextBytes =
    layout.engine === 'equality'
      ? layout.planes * 2 * polynomialBytes(degree, [primes[0]])
      : sum(layout.grids.map((grid) => gridShape(grid, layout.shards).replyBytes))
  return ciphertextBytes + FORMAT.checksumBytes
}

export const MAX_KEYS_PER_LOOKUP = 256
export const MAX_LOOKUP_BYTES = 128 * 2 ** 20

/** How many keys one request may ask for. */
export function maxKeysPerLookup(layout: Layout): number {
  const fitting = Math.floor(MAX_LOOKUP_BYTES / (queryBytes(layout) + replyBytes(layout)))
  return Math.max(1, Math.min(MAX_KEYS_PER_LOOKUP, fitting))
}
