import { readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { bundle, filesUnder, inRoot, publish } from './files.ts'

const PAGE = inRoot('packages/server/demo/page')
const DIST = inRoot('packages/server/demo/dist')
const SDK = inRoot('packages/client-wasm/dist')

/** The page loads the built SDK as it is shipped, from ./sdk/. */
export async function buildDemo(): Promise<void> {
  const files = await bundle({
    entryPoints: [join(PAGE, 'main.ts')],
    platform: 'browser',
    alias: { '@blindkv/client-wasm': './sdk/index.js' },
    external: ['./sdk/index.js'],
    minify: true,
    outdir: DIST,
  })
  for (const path of filesUnder(PAGE).filter((path) => !path.endsWith('.ts'))) {
    files.set(join(DIST, relative(PAGE, path)), readFileSync(path))
  }
  for (const name of ['index.js', 'worker.js', 'seal.wasm']) {
    files.set(join(DIST, 'sdk', name), readFileSync(join(SDK, name)))
  }
  publish(DIST, files)
}
