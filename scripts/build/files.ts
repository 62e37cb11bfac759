import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { type BuildOptions, build } from 'esbuild'
import { ROOT } from '../run.js'

/** Contents by absolute path. */
export type Files = Map<string, Uint8Array | string>

/** Syntax that one of these lacks, such as `using`, is rewritten. */
const BROWSERS = ['chrome137', 'firefox131', 'safari18.4']

export const inRoot = (...parts: string[]): string => join(ROOT, ...parts)

export async function bundle(options: BuildOptions): Promise<Files> {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    bundle: true,
    format: 'esm',
    target: options.platform === 'node' ? 'node26' : BROWSERS,
    // For Node, esbuild would take a package's CommonJS build, whose unused parts it cannot drop.
    ...(options.platform === 'node' && { mainFields: ['module', 'main'] }),
    logLevel: 'warning',
    ...options,
    write: false,
  })
  return new Map(outputFiles.map((file) => [file.path, file.contents]))
}

/** Replaces a file in one step, so that a running server never reads half of it. */
function replaceFile(path: string, contents: Uint8Array | string): void {
  mkdirSync(dirname(path), { recursive: true })
  const draft = `${path}.${process.pid}.draft`
  writeFileSync(draft, contents)
  renameSync(draft, path)
}

export function filesUnder(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
}

/** Writes the files, and removes the scripts that an earlier build left in the folder. */
export function publish(folder: string, files: Files): void {
  for (const [path, contents] of files) replaceFile(path, contents)
  for (const path of filesUnder(folder)) {
    if (/\.js(\.map)?$/.test(path) && !files.has(path)) rmSync(path, { force: true })
  }
}
