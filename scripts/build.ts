import { buildClient, buildDemo, buildServer } from './build/bundles.ts'
import { fail } from './run.js'

const PARTS: Readonly<Record<string, () => Promise<void>>> = {
  addon: async () => (await import('./build/addon.ts')).buildAddon('blindkv'),
  seal: async () => (await import('./build/addon.ts')).buildAddon('blindkv-seal'),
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

async function buildInOrder(parts: readonly string[]): Promise<void> {
  for (const name of parts.filter((part) => names.includes(part))) {
    try {
      await PARTS[name]()
    } catch (error) {
      console.error(`Building ${name} failed: ${error instanceof Error ? error.message : error}`)
      process.exitCode = 1
    }
  }
}

// Bundling needs nothing from cargo, so neither waits for the other.
await Promise.all(
  [
    ['addon', 'seal', 'types'],
    ['client', 'server', 'demo'],
  ].map(buildInOrder),
)
