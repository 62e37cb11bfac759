import { serve, summaryOf } from '../support/blindkv.ts'
import type { Scenario } from '../support/context.ts'
import { Meter } from '../support/meter.ts'
import { folderWith, nameOf } from '../support/tables.ts'

export const growth: Scenario = async (context) => {
  let meter: Meter | undefined
  for (const rows of [1e5, 1e6, 1e7]) {
    const shape = { rows: context.scaled(rows), valueBytes: 100 }
    const server = await serve(await folderWith(context, shape))
    meter ??= new Meter(server)
    const { milliseconds } = await meter.timeLookups(server, shape, 9)
    const { memoryBytes } = await summaryOf(server, nameOf(shape))
    context.record(`${nameOf(shape)}: lookup`, milliseconds, 'ms')
    context.record(`${nameOf(shape)}: memory`, memoryBytes / 1e6, 'MB')
    context.record(`${nameOf(shape)}: start`, server.readySeconds, 's')
    await server.program.stop()
  }
}
