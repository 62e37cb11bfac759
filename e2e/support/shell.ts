import { execFile, spawn } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify, stripVTControlCharacters } from 'node:util'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))

export const BUILT_CLI = [process.execPath, join(ROOT, 'packages/server/bin/blindkv.js')]
export const BUILT_SDK = join(ROOT, 'packages/client-wasm/dist')

type Environment = Record<string, string>

/** A user's environment: nothing in it points into the checkout, as `npm test` and Playwright do. */
function environment(extra: Environment) {
  const inherited = Object.entries(process.env).filter(
    ([name, value]) => name !== 'FORCE_COLOR' && !value.includes(ROOT.slice(0, -1)),
  )
  const path = process.env.PATH.split(':').filter((folder) => !folder.startsWith(ROOT))
  const quiet = { NEXT_TELEMETRY_DISABLED: '1', npm_config_audit: 'false' }
  return { ...Object.fromEntries(inherited), PATH: path.join(':'), ...quiet, ...extra }
}

/** Runs a program to its end and returns what it printed. Throws if it fails. */
export async function run(cwd: string, [file, ...args]: string[], extra: Environment = {}) {
  try {
    return (await promisify(execFile)(file, args, { cwd, env: environment(extra) })).stdout
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`)
  }
}

export const install = (cwd: string, args: string[], extra: Environment = {}) =>
  run(cwd, ['npm', 'install', '--prefix', cwd, '--prefer-offline', ...args], extra)

/** Runs a server while `use` has the URL that it printed. */
export async function whileServing(
  cwd: string,
  [file, ...args]: string[],
  use: (url: string) => Promise<unknown>,
  extra: Environment = {},
) {
  const child = spawn(file, args, { cwd, env: environment(extra) })
  const exited = new Promise((resolve) => child.once('exit', resolve))
  let output = ''
  const started = new Promise<string>((resolve, reject) => {
    child.stderr.on('data', (text) => (output += text))
    child.stdout.on('data', (text) => {
      output += stripVTControlCharacters(String(text))
      const url = output.match(/http:\/\/127\.0\.0\.1:\d+/)
      if (url) resolve(url[0])
    })
    exited.then(() => reject(new Error(`${args.join(' ')} ended:\n${output}`)))
  })
  try {
    await use(await started)
  } finally {
    child.kill()
    await exited
  }
}

export async function inScratchFolder(use: (folder: string) => Promise<unknown>) {
  const folder = mkdtempSync(join(tmpdir(), 'blindkv-packages-'))
  try {
    await use(folder)
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
