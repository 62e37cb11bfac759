// Writes the tarballs of what is built into a folder, `release` by default.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { addonFile, platformName } from '../packages/server/src/package-files.ts'
import { inRoot } from './build/files.ts'
import { run } from './run.js'

/** The package that holds only this machine's addon, where and as napi-rs would make it. */
function writePlatformPackage(): string {
  const server = JSON.parse(readFileSync(inRoot('packages/server/package.json'), 'utf8'))
  const platform = platformName()
  const folder = inRoot('packages/server/npm', platform)
  const main = basename(addonFile('blindkv'))
  const manifest = {
    name: `${server.name}-${platform}`,
    version: server.version,
    description: `The ${platform} addon of ${server.name}`,
    license: server.license,
    engines: server.engines,
    os: [process.platform],
    cpu: [process.arch],
    libc: process.platform === 'linux' ? [platform.endsWith('musl') ? 'musl' : 'glibc'] : undefined,
    main,
    files: [main],
  }
  mkdirSync(folder, { recursive: true })
  copyFileSync(addonFile('blindkv'), join(folder, main))
  copyFileSync(inRoot('LICENSE'), join(folder, 'LICENSE'))
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest, null, 2))
  return folder
}

const destination = resolve(process.argv[2] ?? 'release')
const folders = [inRoot('packages/client-wasm'), inRoot('packages/server'), writePlatformPackage()]
mkdirSync(destination, { recursive: true })
run('npm', ['pack', '--silent', '--ignore-scripts', '--pack-destination', destination, ...folders])
