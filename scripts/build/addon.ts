import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { type AddonName, addonFile } from '../../packages/server/src/package-files.ts'
import { fail, run, succeeds } from '../run.js'
import { inRoot, replaceFile } from './files.ts'

const NATIVE = inRoot('packages/server/native')

function libraryName(crate: string): string {
  const name = crate.replaceAll('-', '_')
  if (process.platform === 'win32') return `${name}.dll`
  return `lib${name}.${process.platform === 'darwin' ? 'dylib' : 'so'}`
}

export function buildAddon(name: AddonName, crate: string): void {
  if (!succeeds('cargo', ['--version'])) {
    fail('blindkv needs a Rust toolchain, and cargo was not found. Install it: https://rustup.rs')
  }
  run('cargo', ['build', '--release', '-p', crate], { cwd: NATIVE })
  const target = resolve(NATIVE, process.env.CARGO_TARGET_DIR ?? 'target')
  replaceFile(addonFile(name), readFileSync(resolve(target, 'release', libraryName(crate))))
}
