import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'

const SOURCE = fileURLToPath(new URL('../src', import.meta.url))

/** Lowest first. A file imports from its own part and from earlier lines, and nowhere else. */
const LAYERS = [
  ['errors.ts', 'memory-shares.ts', 'package-files.ts'],
  ['rows/'],
  ['engines/'],
  ['addon/'],
  ['kinds/'],
  ['options.ts', 'lookups/', 'disk/'],
  ['access/state.ts', 'import/'],
  ['access/encoding.ts'],
  ['tables/'],
  ['access/', 'backup/', 'local/', 'cluster/nats/'],
  ['cluster/storage/', 'node-api.ts', 'http/'],
  ['cluster/shard-calls.ts'],
  ['cluster/coordinator/', 'cluster/worker/'],
  ['plugin.ts'],
  ['server.ts', 'proxy/'],
  ['index.ts', 'cli/'],
]

const partOf = (file: string) => LAYERS.flat().find((part) => file.startsWith(part))
const layerOf = (file: string) => LAYERS.findIndex((parts) => parts.includes(partOf(file)))

const imports = new Map(
  readdirSync(SOURCE, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => {
      const paths = readFileSync(join(SOURCE, file), 'utf8').match(/(?<=')\.[^']*\.ts(?=')/g) ?? []
      return [file, paths.map((path) => join(dirname(file), path))]
    }),
)

test('every file is in a layer, and imports only from those below', () => {
  expect([...imports.keys()].filter((file) => !partOf(file))).toEqual([])
  const upward = [...imports].flatMap(([file, targets]) =>
    targets
      .filter((target) => partOf(target) !== partOf(file) && layerOf(target) >= layerOf(file))
      .map((target) => `${file} imports ${target}`),
  )
  expect(upward).toEqual([])
})

test('no files import one another in a circle, not even for types', () => {
  const left = new Map(imports)
  for (let size = 0; size !== left.size;) {
    size = left.size
    for (const [file, targets] of left) {
      if (!targets.some((target) => left.has(target))) left.delete(file)
    }
  }
  expect([...left.keys()]).toEqual([])
})
