// Plain JavaScript, because it runs before anything is installed.
import { spawn, spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fail, ROOT, run } from './run.js'

if (Number.parseInt(process.versions.node, 10) < 26) {
  fail(`blindkv needs Node.js 26 or later, and this is ${process.version}: https://nodejs.org`)
}

/**
 * The addon is most of a first start and needs nothing from npm, so it compiles meanwhile.
 * The build asks cargo again, and reports whatever fails here.
 * @returns {void}
 */
function startAddon() {
  // napi-rs always names the target, and cargo keeps each target's work apart.
  const target = `${spawnSync('rustc', ['--print', 'host-tuple']).stdout}`.trim()
  const args = ['build', '--release', '-p', 'blindkv-addon', '--target', target]
  const cargo = spawn('cargo', args, {
    cwd: join(ROOT, 'packages/server/native'),
    stdio: 'inherit',
  })
  cargo.on('error', () => {})
  process.on('exit', () => cargo.kill())
}

const stamp = join(ROOT, 'node_modules', '.blindkv-lock-hash')
const lockHash = createHash('sha256')
  .update(readFileSync(join(ROOT, 'package-lock.json')))
  .digest('hex')
if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== lockHash) {
  if (process.argv.includes('--start-addon')) startAddon()
  // Every native dependency comes prebuilt, and the caller builds the workspace itself.
  const command = existsSync(join(ROOT, 'node_modules')) ? 'install' : 'ci'
  run('npm', [command, '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'])
  writeFileSync(stamp, lockHash)
}
