import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { bundle, type Files, inRoot, publish } from './files.ts'
import { licenceFiles } from './licences.ts'

const SOURCE = inRoot('packages/client-wasm/src')
const DIST = inRoot('packages/client-wasm/dist')

/** What the SDK's Node entry looks for beside itself. */
export async function nodeWorkerFiles(outdir: string): Promise<Files> {
  const files = await bundle({
    entryPoints: { 'crypto.worker': join(SOURCE, 'worker/node.worker.ts') },
    platform: 'node',
    minify: true,
    outdir,
  })
  const wasm = createRequire(SOURCE).resolve('node-seal/seal_throws_wasm_cf_worker.wasm')
  return files.set(join(outdir, 'seal.wasm'), readFileSync(wasm))
}

/** What the SDK's browser entry needs, but for seal.wasm. */
function browserFiles(outdir: string): Promise<Files> {
  return bundle({
    entryPoints: {
      index: join(SOURCE, 'browser.ts'),
      worker: join(SOURCE, 'worker/browser.worker.ts'),
    },
    platform: 'browser',
    minify: true,
    outdir,
  })
}

export async function buildClient(): Promise<void> {
  const parts = await Promise.all([
    bundle({ entryPoints: [join(SOURCE, 'node.ts')], platform: 'node', outdir: DIST }),
    nodeWorkerFiles(DIST),
    browserFiles(DIST),
    licenceFiles(DIST),
  ])
  publish(DIST, new Map(parts.flatMap((files) => [...files])))
}
