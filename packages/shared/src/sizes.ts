import { FORMAT } from './format.ts'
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
