import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { bundle, type Files, inRoot, publish } from './files.ts'
import { licenceFiles } from './licences.ts'

const SOURCE = inRoot('packages/client-wasm/src')
const DIST = inRoot('packages/client-wasm/dist')

// node-seal computes a URL for its .wasm that it never fetches, and an app's bundler would follow it.
const WORKER_OPTIONS = { minify: true, define: { 'import.meta.url': '"file:///"' } }

// Before version 8, Vite's development server moves .js entries away from the files beside them.
const DEVELOPMENT_ENTRY: Files = new Map([
  [join(DIST, 'development.jsx'), "export * from './index.js'\n"],
])

let wasm: Uint8Array | undefined

/** What the SDK's Node entry looks for beside itself. */
export async function nodeWorkerFiles(outdir: string): Promise<Files> {
  const entryPoints = { 'crypto.worker': join(SOURCE, 'worker/node.worker.ts') }
  const files = await bundle({ ...WORKER_OPTIONS, entryPoints, platform: 'node', outdir })
  wasm ??= execFileSync(process.execPath, [inRoot('scripts/build/seal-wasm.js')], {
    maxBuffer: 2 ** 24,
  })
  return files.set(join(outdir, 'seal.wasm'), wasm)
}

export async function buildClient(): Promise<void> {
  const outdir = DIST
  const worker = join(SOURCE, 'worker/browser.worker.ts')
  const parts = await Promise.all([
    bundle({ entryPoints: { node: join(SOURCE, 'node.ts') }, platform: 'node', outdir }),
    bundle({ entryPoints: { index: join(SOURCE, 'browser.ts') }, minify: true, outdir }),
    bundle({ ...WORKER_OPTIONS, entryPoints: { worker }, outdir }),
    nodeWorkerFiles(outdir),
    licenceFiles(outdir),
    DEVELOPMENT_ENTRY,
  ])
  publish(outdir, new Map(parts.flatMap((files) => [...files])))
}
