import { fileURLToPath } from 'node:url'
import { familySync, MUSL } from 'detect-libc'

// This file lies one folder below the package's root, in src and in dist alike.
const inPackage = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url))

export type AddonName = 'blindkv' | 'blindkv-seal'

/** This machine as napi-rs names it, such as `linux-x64-gnu`. */
export function platformName(): string {
  const { platform, arch } = process
  if (platform === 'linux') return `linux-${arch}-${familySync() === MUSL ? 'musl' : 'gnu'}`
  return platform === 'win32' ? `win32-${arch}-msvc` : `${platform}-${arch}`
}

export function addonFile(name: AddonName): string {
  return inPackage(`${name}.${platformName()}.node`)
}

/** The built form of `<name>.worker.ts`, in whichever folder of src it lies. */
export function workerFile(name: string): string {
  return inPackage(`dist/${name}.worker.js`)
}
