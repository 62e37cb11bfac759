import { fileURLToPath } from 'node:url'

// This file lies one folder below the package's root, in src and in dist alike.
const inPackage = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url))

export type AddonName = 'blindkv' | 'blindkv-seal'

/** napi-rs's loader: it finds this platform's addon beside itself, or else in its own package. */
export function loaderFile(name: AddonName): string {
  return inPackage(`${name}.cjs`)
}

/** The built form of `<name>.worker.ts`, in whichever folder of src it lies. */
export function workerFile(name: string): string {
  return inPackage(`dist/${name}.worker.js`)
}
