import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { BlindKvError, type PresetName } from '@blindkv/shared'
import { type AddonName, addonFile, platformName } from '../package-files.ts'
import type { Addon } from './types.ts'

const require = createRequire(import.meta.url)
const loaded = new Map<AddonName, Addon>()

/** The addon that serves a preset. Handles belong to the addon that made them. */
export function loadAddon(preset: PresetName = 'bucket'): Addon {
  const name = preset === 'equality-seal' ? 'blindkv-seal' : 'blindkv'
  const addon = loaded.get(name) ?? open(name)
  loaded.set(name, addon)
  return addon
}

/** As napi-rs does: the file in this package, or else the platform's own package. */
function open(name: AddonName): Addon {
  const file = addonFile(name)
  const platformPackage = `@blindkv/${name.replace('blindkv', 'server')}-${platformName()}`
  try {
    return require(existsSync(file) ? file : platformPackage)
  } catch (cause) {
    const command = name === 'blindkv' ? 'npm run build' : 'npm run build -- seal'
    const problem = existsSync(file) ? `does not load (${cause})` : 'is missing'
    throw new BlindKvError('ADDON_MISSING', `${file} ${problem}: build it with \`${command}\``, {
      cause,
    })
  }
}
