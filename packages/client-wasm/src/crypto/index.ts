import { PRESETS, type PresetName } from '@blindkv/shared'
import { loadSeal } from './load-seal.ts'
import { Parameters, Secret } from './secret.ts'
import { Session } from './session.ts'

export type { Session }

/** Microsoft SEAL, loaded once. */
export interface Cryptography {
  /** Makes a new secret key, or restores an exported one. */
  openSession(preset: PresetName, exported?: Uint8Array): Session
}

export async function loadCryptography(wasm: WebAssembly.Module): Promise<Cryptography> {
  const seal = await loadSeal(wasm)
  const byPreset: Partial<Record<PresetName, Parameters>> = {}
  return {
    openSession(preset, exported) {
      byPreset[preset] ??= new Parameters(seal, PRESETS[preset])
      return new Session(new Secret(byPreset[preset], exported))
    },
  }
}
