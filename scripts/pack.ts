// Writes the tarballs of what is built into a folder, `release` by default.
import { copyFileSync, mkdirSync, readdirSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { NapiCli } from '@napi-rs/cli'
import { inRoot } from './build/files.ts'
import { run } from './run.js'

const SERVER = inRoot('packages/server')
const folders = [inRoot('packages/client-wasm'), SERVER]

await new NapiCli().createNpmDirs({ cwd: SERVER })
for (const addon of readdirSync(SERVER).filter((name) => /^blindkv\..+\.node$/.test(name))) {
  const folder = join(SERVER, 'npm', addon.split('.')[1])
  copyFileSync(join(SERVER, addon), join(folder, addon))
  copyFileSync(inRoot('LICENSE'), join(folder, 'LICENSE'))
  folders.push(folder)
}

const destination = resolve(process.argv[2] ?? 'release')
mkdirSync(destination, { recursive: true })
run('npm', ['pack', '--silent', '--ignore-scripts', '--pack-destination', destination, ...folders])
