import { expect, test } from 'vitest'
import { fillingRows, measure, newClients, widestLayout } from './bucket-noise.ts'
import { text } from './direct.ts'

const clients = newClients(3)

// In each shape, another source of noise is the largest.
test.each([
  { source: 'the scan', rows: 244, columns: 4, depth: 1, shards: 1 },
  { source: 'the folds', rows: 14, columns: 8, depth: 1, shards: 16 },
  { source: 'a scan in bands', rows: 1, columns: 30, band: 30, depth: 2, shards: 2 },
  { source: 'split buckets', rows: 40, columns: 16, depth: 1, shards: 1, split: 8 },
  { source: 'the rounding', rows: 1, columns: 1, depth: 3, shards: 1 },
])('the model matches the noise from $source', ({ source: _, ...shape }) => {
  const layout = widestLayout(shape)
  const noise = measure(layout, fillingRows(layout), clients, 4)
  expect(noise.deviation).toBeLessThan(1.03)
  // Much less would mean that the client's errors are smaller than security needs.
  expect(noise.deviation).toBeGreaterThan(0.85)
  expect(noise.largest).toBeLessThan(6.7)
  expect(noise.beyondFour).toBeLessThan(20 + 2 * noise.gaussianBeyondFour)
})

test('a layout with too much noise takes no rows, so that it is planned again', () => {
  const layout = widestLayout({ rows: 40, columns: 2, depth: 1, shards: 1 })
  const grids = layout.grids.map((grid) => ({ ...grid, plainBits: grid.plainBits + 1 }))
  expect(clients[0].build({ ...layout, grids }, [])).toBeUndefined()
})

// Equal rows give every bucket the same nonce and headers in the same columns, and an empty table
// the same zeros. Without whitening, a few columns would be far noisier than the model.
test.each([
  { table: 'an empty table of the most rows', rows: 12_900, columns: 1, shards: 1, count: 0 },
  { table: 'a table of equal rows', rows: 64, columns: 128, band: 128, shards: 1, count: 200_000 },
  { table: 'a table in shards', rows: 2, columns: 8, band: 4, split: 2, shards: 3, count: 100 },
])('the model matches the noise from a byte scan of $table', ({ table: _, count, ...shape }) => {
  const layout = widestLayout({ ...shape, depth: 1, scan: 'bytes' })
  const value = new Uint8Array(256).fill(0x80)
  const rows = Array.from({ length: count }, (_, row) => ({ key: text(`${row}`), value }))
  const noise = measure(layout, rows, clients, 4)
  expect(noise.deviation).toBeLessThan(1.03)
  expect(noise.deviation).toBeGreaterThan(0.9)
  expect(noise.largest).toBeLessThan(6.7)
  expect(noise.beyondFour).toBeLessThan(20 + 2 * noise.gaussianBeyondFour)
})
