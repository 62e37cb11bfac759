import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { BlindKvError } from '@blindkv/shared'

// This file lies one folder below the package's root, in src and in dist alike.
const inPackage = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url))

export type AddonName = 'blindkv' | 'blindkv-seal'

/** napi-rs's loader: it finds this platform's addon beside itself, or else in its own package. */
export function loaderFile(name: AddonName): string {
  return inPackage(`${name}.cjs`)
}

/** The built form of `<name>.worker.ts`, in whichever folder of src it lies. */
export function workerFile(name: string): string {
  const file = inPackage(`dist/${name}.worker.js`)
  // A pool would start threads that fail, for ever.
  if (existsSync(file)) return file
  throw new BlindKvError('ADDON_MISSING', `${file} is missing: run \`npm run build\``)
}
