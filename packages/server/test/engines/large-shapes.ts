// `node packages/server/test/engines/large-shapes.ts` measures the bucket engine's noise at
// the shapes nearest its limits, for docs/noise.md. It needs several gigabytes.
import { type BucketLayout, FORMAT } from '@blindkv/shared'
import { type Dimensions, fillingRows, measure, newClients, widestLayout } from './bucket-noise.ts'
import { type Rows, text } from './direct.ts'

const { maxRows, maxColumns, maxDepth } = FORMAT.bucket
const clients = newClients(40)

function report(name: string, layout: BucketLayout, rows: Rows, count: number, lookups: number) {
  const figures = Object.entries(measure(layout, rows, clients.slice(0, count), lookups))
  const { longestValue: _, ...grid } = layout.grids[0]
  const rounded = figures.map(([figure, value]) => [figure, Number(value.toFixed(3))])
  console.log(
    name,
    JSON.stringify({ shards: layout.shards, ...grid, ...Object.fromEntries(rounded) }),
  )
}

function reportFull(name: string, shape: Partial<Dimensions>, count: number, lookups: number) {
  const layout = widestLayout({ rows: 1, columns: 1, depth: 1, shards: 1, ...shape })
  const rows = fillingRows(layout)
  // In a very long row, the last few would need more moves than a build allows.
  const fitting = layout.grids[0].columns > 1000 ? rows.slice(0, 0.9 * rows.length) : rows
  report(name, layout, fitting, count, lookups)
}

const value = new Uint8Array(256)
const million = Array.from({ length: 2 ** 20 }, (_, row) => ({ key: text(`${row}`), value }))
report('2^20 rows of 256 bytes', clients[0].plan(million) as BucketLayout, million, 40, 2)
reportFull('most rows', { rows: maxRows, columns: 2 }, 20, 2)
reportFull('most columns', { rows: 4, columns: maxColumns }, 10, 1)
reportFull('deep buckets', { rows: 4, columns: 2, depth: maxDepth / 8 }, 4, 1)
reportFull('widest band', { columns: maxRows, band: maxRows }, 10, 1)
reportFull('most shards', { rows: 2, columns: 2, shards: FORMAT.maxShards }, 10, 1)
reportFull('16 shards', { rows: 14, columns: 8, shards: 16 }, 40, 2)
reportFull('split buckets', { rows: 100, columns: 64, split: 8 }, 40, 5)
reportFull('wide plaintext', { rows: 8 }, 40, 5)

// Whitening fills these.
for (const [name, shape] of Object.entries({
  'most rows of bytes': { rows: 12_900, columns: 2, shards: 1 },
  'bytes in two matrices': { rows: 100, columns: 512, band: 128, split: 2, shards: 1 },
  'bytes in 16 shards': { rows: 500, columns: 2, shards: 16 },
})) {
  report(name, widestLayout({ ...shape, depth: 1, scan: 'bytes' }), [], 20, 2)
}
