import { serve, summaryOf } from '../support/blindkv.ts'
import type { Scenario } from '../support/context.ts'
import { Meter } from '../support/meter.ts'
import { folderWith, nameOf } from '../support/tables.ts'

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
