import { readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { nodeWorkerFiles } from './client.ts'
import { bundle, filesUnder, inRoot, publish } from './files.ts'
import { licenceFiles } from './licences.ts'

const PACKAGE = inRoot('packages/server')
const DIST = join(PACKAGE, 'dist')

/** Bundles the workspace's other packages in, so that the server's tarball installs alone. */
export async function buildServer(): Promise<void> {
  const { dependencies } = JSON.parse(readFileSync(join(PACKAGE, 'package.json'), 'utf8'))
  const workers = filesUnder(join(PACKAGE, 'src')).filter((path) => path.endsWith('.worker.ts'))
  const files = await bundle({
    entryPoints: {
      index: join(PACKAGE, 'src/index.ts'),
      cli: join(PACKAGE, 'src/cli/main.ts'),
      ...Object.fromEntries(workers.map((path) => [basename(path, '.ts'), path])),
    },
    platform: 'node',
    external: Object.keys(dependencies),
    splitting: true,
    outdir: DIST,
  })
  publish(DIST, new Map([...files, ...(await nodeWorkerFiles(DIST)), ...licenceFiles(DIST)]))
}
