import presets from './presets.json' with { type: 'json' }

export type PresetName = keyof typeof presets

/** One key-switching key of an upload. It lives under the first primes of each list. */
export interface KeySpec {
  /** The exponent k of X -> X^k, or null for the relinearisation key. */
  readonly automorphism: number | null
  readonly primes: number
  readonly specialPrimes: number
}

/** Lattice parameters. The addon compiles in the same JSON file. */
export interface Preset {
  readonly scheme: 'bfv' | 'bgv'
  readonly degree: number
  readonly plainModulus: number
  readonly primes: readonly number[]
  readonly specialPrimes: readonly number[]
  readonly primesPerDigit: number
  readonly keys: readonly KeySpec[]
}

export const PRESETS = presets as Readonly<Record<PresetName, Preset>>
export const PRESET_NAMES = Object.keys(presets) as PresetName[]
