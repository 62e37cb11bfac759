/** Shapes that nobody tuned to. */
import { gridShape, sum } from '@blindkv/shared'
import type { TableSummary } from '../../packages/server/src/service.ts'
import { serve, summaryOf } from '../support/blindkv.ts'
import { type Context, median, type Scenario } from '../support/context.ts'
import { exchange, Meter } from '../support/meter.ts'
import { folderWith, nameOf, type Shape } from '../support/tables.ts'

const SHAPES: readonly Shape[] = [
  { rows: 1, valueBytes: 100 },
  { rows: 1025, valueBytes: 100 },
  { rows: 65_537, valueBytes: 0 },
  { rows: 65_537, valueBytes: 1 },
  { rows: 262_145, valueBytes: 100 },
  { rows: 16_385, valueBytes: 4096 },
  { rows: 513, valueBytes: 100_000 },
  { rows: 131_073, valueBytes: 100, rareBytes: 100_000 },
  { rows: 1, valueBytes: 0, engine: 'equality' },
  { rows: 32_769, valueBytes: 100, engine: 'equality' },
  { rows: 1025, valueBytes: 4096, engine: 'equality' },
  { rows: 20_001, valueBytes: 100, rareBytes: 60_000, engine: 'equality' },
]

/** A query ciphertext's polynomials under one prime, in and out of NTT form. */
const NTTS_A_CIPHERTEXT = 4
/** Sixteen squarings of such a ciphertext, under twelve primes on average. */
const NTTS_A_PARTITION = 16 * 12 * NTTS_A_CIPHERTEXT

/** A floor for this layout: one read of the table, and NTTs that its circuit cannot do without. */
function floorMilliseconds({ yardsticks }: Context, table: TableSummary): number {
  const { layout, rows, memoryBytes } = table
  const fastest = (degree: number): number => {
    const times = Object.entries(yardsticks).filter(([name]) => name.includes(`Ntt${degree}`))
    return Math.min(...times.map(([, microseconds]) => microseconds)) / 1000
  }
  const reading = (memoryBytes / 2 ** 30) * yardsticks.readGibMilliseconds
  if (layout.engine === 'equality') {
    return reading + Math.ceil(rows / 32_768) * NTTS_A_PARTITION * fastest(32_768)
  }
  const ciphertexts = layout.grids.map(
    (grid) => gridShape(grid, 1).leaves + 2 * grid.columns * grid.depth,
  )
  return reading + sum(ciphertexts) * NTTS_A_CIPHERTEXT * fastest(4096)
}

export const sweep: Scenario = async (context) => {
  const shapes = SHAPES.map((shape) => ({ ...shape, rows: context.scaled(shape.rows) }))
  const server = await serve(await folderWith(context, ...shapes))
  const meter = new Meter(server)
  const pings: number[] = []
  while (pings.length < 21) pings.push((await exchange(`${server.url}/healthz`)).milliseconds)

  const results = []
  for (const shape of shapes) {
    const lookup = await meter.timeLookups(server, shape, shape.engine ? 3 : 9)
    const table = await summaryOf(server, nameOf(shape))
    const floor = median(pings) + floorMilliseconds(context, table)
    const wire = (lookup.sentBytes + lookup.receivedBytes) / 1e3
    const note = `${lookup.milliseconds.toFixed(1)} ms, ${wire.toFixed(0)} kB on the wire, ${(table.memoryBytes / 1e6).toFixed(1)} MB held`
    results.push({ name: table.name, distance: lookup.milliseconds / floor, note })
  }
  for (const { name, distance, note } of results.sort((a, b) => b.distance - a.distance)) {
    context.record(name, distance, 'x floor', { note })
  }
}

export const growth: Scenario = async (context) => {
  let meter: Meter | undefined
  let smaller: number[] | undefined
  for (const rows of [1e5, 1e6, 1e7]) {
    const shape = { rows: context.scaled(rows), valueBytes: 100 }
    const server = await serve(await folderWith(context, shape))
    meter ??= new Meter(server)
    const { milliseconds } = await meter.timeLookups(server, shape, 9)
    const { memoryBytes } = await summaryOf(server, nameOf(shape))
    const costs = [milliseconds, memoryBytes / 1e6, server.readySeconds]
    const labels = [
      ['lookup', 'ms'],
      ['memory', 'MB'],
      ['start', 's'],
    ]
    for (const [position, [label, unit]] of labels.entries()) {
      const atMost = smaller && 11 * smaller[position]
      context.record(`${nameOf(shape)}: ${label}`, costs[position], unit, { atMost })
    }
    smaller = costs
    await server.program.stop()
  }
}
