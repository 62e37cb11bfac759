import { expect, test } from 'vitest'
import { fillingRows, measure, newClients, widestLayout } from './bucket-noise.ts'

const clients = newClients(3)

// In each shape, another source of noise is the largest.
test.each([
  { source: 'the scan', rows: 244, columns: 4, depth: 1, shards: 1 },
  { source: 'the folds', rows: 14, columns: 8, depth: 1, shards: 16 },
  { source: 'a scan of one row', rows: 1, columns: 30, depth: 2, shards: 2 },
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
