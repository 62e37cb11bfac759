import { appendFileSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { Extractor, ExtractorConfig, ExtractorLogLevel } from '@microsoft/api-extractor'
import { run } from '../run.js'
import { inRoot } from './files.ts'

// Inside the repository, so that the declarations can find node_modules.
const DECLARATIONS = inRoot('packages/dist')

/** Gathers what an entry exports into one file, with no import of another workspace package. */
function rollUp(name: string, entry: string): void {
  const projectFolder = inRoot('packages', name)
  const paths = {
    '@blindkv/shared': [join(DECLARATIONS, 'shared/src/index.d.ts')],
    '@blindkv/client-wasm': [join(DECLARATIONS, 'client-wasm/src/node.d.ts')],
  }
  const compilerOptions = {
    target: 'esnext',
    module: 'preserve',
    strict: true,
    // tsc has checked these declarations. Checking them and Node's again takes half a minute.
    skipLibCheck: true,
    resolveJsonModule: true,
    types: ['node'],
    typeRoots: [inRoot('node_modules/@types')],
    paths,
  }
  const mainEntryPointFilePath = join(DECLARATIONS, name, 'src', `${entry}.d.ts`)
  const config = ExtractorConfig.prepare({
    configObject: {
      projectFolder,
      mainEntryPointFilePath,
      bundledPackages: Object.keys(paths),
      compiler: { overrideTsconfig: { compilerOptions, files: [mainEntryPointFilePath] } },
      dtsRollup: { enabled: true, untrimmedFilePath: join(projectFolder, 'dist/index.d.ts') },
      newlineKind: 'lf',
    },
    configObjectFullPath: undefined,
    packageJsonFullPath: join(projectFolder, 'package.json'),
  })
  const { succeeded } = Extractor.invoke(config, {
    localBuild: true,
    messageCallback: (message) => {
      message.handled = message.logLevel === ExtractorLogLevel.Info
    },
  })
  if (!succeeded) throw new Error(`the types of ${name} have errors`)
}

/** API Extractor drops module augmentations, and the plugin's is what declares `app.blindkv`. */
function restoreAugmentation(): void {
  const plugin = readFileSync(join(DECLARATIONS, 'server/src/plugin.d.ts'), 'utf8')
  const augmentation = plugin.match(/^declare module .*?^}\n/ms)
  if (!augmentation) throw new Error('plugin.ts no longer augments Fastify')
  appendFileSync(inRoot('packages/server/dist/index.d.ts'), augmentation[0])
}

export function buildTypes(): void {
  try {
    run('npx', ['--no', '--', 'tsc', '-p', 'tsconfig.types.json', '--outDir', DECLARATIONS])
    rollUp('client-wasm', 'node')
    rollUp('server', 'index')
    restoreAugmentation()
  } finally {
    rmSync(DECLARATIONS, { recursive: true, force: true })
  }
}
