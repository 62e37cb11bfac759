import { NapiCli } from '@napi-rs/cli'
import { fail, succeeds } from '../run.js'
import { inRoot } from './files.ts'

const ADDONS = {
  blindkv: { crate: 'addon', packageJsonPath: 'package.json' },
  'blindkv-seal': { crate: 'addon-seal', packageJsonPath: 'native/crates/addon-seal/package.json' },
} as const

/** Makes the addon, its loader and its types. Both addons have the same types. */
export async function buildAddon(name: keyof typeof ADDONS): Promise<void> {
  if (!succeeds('cargo', ['--version'])) {
    fail('blindkv needs a Rust toolchain, and cargo was not found. Install it: https://rustup.rs')
  }
  const { crate, packageJsonPath } = ADDONS[name]
  const { task } = await new NapiCli().build({
    cwd: inRoot('packages/server'),
    manifestPath: `native/crates/${crate}/Cargo.toml`,
    packageJsonPath,
    release: true,
    platform: true,
    outputDir: '.',
    jsBinding: `${name}.cjs`,
    dts: 'src/addon/generated.ts',
  })
  await task
}
