import { buildAddon } from './build/addon.ts'
import { buildClient } from './build/client.ts'
import { buildDemo } from './build/demo.ts'
import { buildServer } from './build/server.ts'
import { fail } from './run.js'

const PARTS: Readonly<Record<string, () => void | Promise<void>>> = {
  addon: () => buildAddon('blindkv', 'blindkv-addon'),
  seal: () => buildAddon('blindkv-seal', 'blindkv-addon-seal'),
  client: buildClient,
  server: buildServer,
  demo: buildDemo,
  types: async () => (await import('./build/types.ts')).buildTypes(),
}

// The SEAL addon is under the GPL, so it is built only when it is named.
const DEFAULT_PARTS = Object.keys(PARTS).filter((name) => name !== 'seal')

const names = process.argv.length > 2 ? process.argv.slice(2) : DEFAULT_PARTS
for (const name of names) {
  if (!Object.hasOwn(PARTS, name)) fail(`No part "${name}": try ${Object.keys(PARTS).join(', ')}`)
}
for (const name of names) {
  try {
    await PARTS[name]()
  } catch (error) {
    console.error(`Building ${name} failed: ${error instanceof Error ? error.message : error}`)
    process.exitCode = 1
  }
}
