// The JavaScript of the SDK, the server and the demo.
import { execFile } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { basename, join, relative } from 'node:path'
import { promisify } from 'node:util'
import type { Plugin } from 'esbuild'
import { bundle, type Files, filesUnder, inRoot, publish } from './files.ts'

const SDK_SOURCE = inRoot('packages/client-wasm/src')
const SDK = inRoot('packages/client-wasm/dist')
const SERVER = inRoot('packages/server')

/** node-seal computes a URL for its .wasm that it never fetches, and a bundler would follow it. */
const WITHOUT_SEAL_URL: Plugin = {
  name: 'without-seal-url',
  setup: (build) =>
    build.onLoad({ filter: /node-seal.*\.m?js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', '"file:///"'),
    })),
}

/** For the bundles that hold SEAL's JavaScript. */
const SEAL_OPTIONS = { minify: true, plugins: [WITHOUT_SEAL_URL] }

/** Leaves search in a file of its own, which both of the SDK's entries load when it is first used. */
const RECORDS_APART: Plugin = {
  name: 'records-apart',
  setup: (build) =>
    build.onResolve({ filter: /^\.\/records\.ts$/ }, () => ({
      path: './records.js',
      external: true,
    })),
}

// Before version 8, Vite's development server moves .js entries away from the files beside them.
const DEVELOPMENT_ENTRY: Files = new Map([
  [join(SDK, 'development.jsx'), "export * from './index.js'\n"],
])

let wasm: Uint8Array | undefined

const read = (...path: string[]): string => readFileSync(inRoot(...path), 'utf8')

function licenceOf(name: string): string {
  const file = readdirSync(inRoot('node_modules', name)).find((each) => /^licen[cs]e/i.test(each))
  const { license } = JSON.parse(read('node_modules', name, 'package.json'))
  return `${name}\n\n${file ? read('node_modules', name, file) : `${license} licence.\n`}`
}

/** The licences of blindkv, of seal.wasm, and of the packages that the SDK bundles. */
function licences(): string {
  const bundled = Object.keys({
    ...JSON.parse(read('packages/shared/package.json')).dependencies,
    ...JSON.parse(read('packages/client-wasm/package.json')).devDependencies,
  }).filter((name) => !name.startsWith('@blindkv/'))
  const sections = [read('LICENSE'), read('packages/client-wasm/NOTICE'), ...bundled.map(licenceOf)]
  return sections.join(`\n${'-'.repeat(80)}\n\n`)
}

/** The Node worker's script, and the plugin that puts its text in a copy of the Node entry. */
async function nodeWorker(): Promise<{ files: Files; plugins: Plugin[] }> {
  const entryPoints = { 'crypto.worker': join(SDK_SOURCE, 'worker/node.worker.ts') }
  const files = await bundle({ ...SEAL_OPTIONS, entryPoints, platform: 'node', outdir: SDK })
  const [script] = files.values()
  const contents = `export const workerSource = () => ${JSON.stringify(Buffer.from(script).toString())}`
  const setup: Plugin['setup'] = (build) =>
    build.onLoad({ filter: /worker.node-source\.ts$/ }, () => ({ contents }))
  return { files, plugins: [{ name: 'node-worker', setup }] }
}

/** What lies beside every copy of the SDK's Node entry. */
async function sdkCompanions(outdir: string): Promise<Files> {
  const script = inRoot('scripts/build/seal-wasm.js')
  const options = { encoding: 'buffer', maxBuffer: 2 ** 24 } as const
  wasm ??= (await promisify(execFile)(process.execPath, [script], options)).stdout
  const files: Files = new Map([[join(outdir, 'seal.wasm'), wasm]])
  return files.set(join(outdir, 'LICENSES.txt'), licences())
}

export async function buildClient(): Promise<void> {
  const outdir = SDK
  const worker = join(SDK_SOURCE, 'worker/browser.worker.ts')
  const { files: forSources, plugins } = await nodeWorker()
  const parts = await Promise.all([
    bundle({
      entryPoints: { node: join(SDK_SOURCE, 'node.ts') },
      platform: 'node',
      plugins: [...plugins, RECORDS_APART],
      outdir,
    }),
    bundle({
      entryPoints: { index: join(SDK_SOURCE, 'browser.ts') },
      minify: true,
      plugins: [...SEAL_OPTIONS.plugins, RECORDS_APART],
      outdir,
    }),
    bundle({ entryPoints: [join(SDK_SOURCE, 'kinds/records/records.ts')], minify: true, outdir }),
    bundle({ ...SEAL_OPTIONS, entryPoints: { worker }, outdir }),
    forSources,
    sdkCompanions(outdir),
    DEVELOPMENT_ENTRY,
  ])
  publish(outdir, new Map(parts.flatMap((files) => [...files])))
}

/** Bundles the workspace's other packages in, so that the server's tarball installs alone. */
export async function buildServer(): Promise<void> {
  const outdir = join(SERVER, 'dist')
  const { dependencies } = JSON.parse(read('packages/server/package.json'))
  const workers = filesUnder(join(SERVER, 'src')).filter((path) => path.endsWith('.worker.ts'))
  const files = await bundle({
    entryPoints: {
      index: join(SERVER, 'src/index.ts'),
      cli: join(SERVER, 'src/cli/main.ts'),
      ...Object.fromEntries(workers.map((path) => [basename(path, '.ts'), path])),
    },
    platform: 'node',
    external: Object.keys(dependencies),
    splitting: true,
    plugins: (await nodeWorker()).plugins,
    outdir,
  })
  publish(outdir, new Map([...files, ...(await sdkCompanions(outdir))]))
}

/** The page loads the built SDK as it is shipped, from ./sdk/. */
export async function buildDemo(): Promise<void> {
  const [page, outdir] = [join(SERVER, 'demo/page'), join(SERVER, 'demo/dist')]
  const files = await bundle({
    entryPoints: [join(page, 'main.ts')],
    platform: 'browser',
    alias: { '@blindkv/client-wasm': './sdk/index.js' },
    external: ['./sdk/index.js'],
    minify: true,
    outdir,
  })
  for (const path of filesUnder(page).filter((path) => !path.endsWith('.ts'))) {
    files.set(join(outdir, relative(page, path)), readFileSync(path))
  }
  for (const name of ['index.js', 'worker.js', 'records.js', 'seal.wasm']) {
    files.set(join(outdir, 'sdk', name), readFileSync(join(SDK, name)))
  }
  publish(outdir, files)
}
