import { createRequire } from 'node:module'
import { BlindKvError, type PresetName } from '@blindkv/shared'
import { type AddonName, loaderFile } from '../package-files.ts'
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

function open(name: AddonName): Addon {
  try {
    return require(loaderFile(name))
  } catch (cause) {
    const command = name === 'blindkv' ? 'npm run build' : 'npm run build -- seal'
    const problem = `The ${name} addon does not load (${firstFailure(cause as Error)})`
    throw new BlindKvError('ADDON_MISSING', `${problem}: build it with \`${command}\``, { cause })
  }
}

/** The loader chains every place that it tried, and the file in this package came first. */
function firstFailure(error: Error): string {
  return error.cause instanceof Error ? firstFailure(error.cause) : error.message.split('\n')[0]
}
