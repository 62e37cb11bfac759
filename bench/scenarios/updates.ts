import { serve } from '../support/blindkv.ts'
import { median, type Scenario, whileDoing } from '../support/context.ts'
import { Meter } from '../support/meter.ts'
import { folderWith, usualShape } from '../support/tables.ts'
import { Writer } from '../support/writer.ts'

const BATCH_ROWS = 1000
const TARGET_RATE = 5000

export const updates: Scenario = async (context) => {
  const shape = usualShape(context)
  const server = await serve(await folderWith(context, shape))
  const meter = new Meter(server)
  const writer = new Writer(server, shape)
  const quiet = await meter.timeLookups(server, shape, 21)

  // A batch waits for the disk and for the lookup under way, so larger ones wait less a row.
  for (const batchRows of [BATCH_ROWS, 4 * BATCH_ROWS]) {
    const times: number[] = []
    meter.onLookup = ({ milliseconds }) => times.push(milliseconds)
    const paced = writer.run(context.scaled(8), batchRows, TARGET_RATE)
    await whileDoing(paced, () => writer.checkLookup(meter))
    const name = `updates beside lookups, batches of ${batchRows}`
    context.record(name, await paced, 'rows/s', { atLeast: TARGET_RATE })
    context.record('lookups meanwhile', median(times) / quiet.milliseconds, 'x', {
      atMost: 1.5,
      note: `${median(times).toFixed(1)} ms, against ${quiet.milliseconds.toFixed(1)} ms`,
    })
  }

  const flatOut = await writer.run(context.scaled(3), BATCH_ROWS, Number.POSITIVE_INFINITY)
  context.record('updates alone, batches of 1,000', flatOut, 'rows/s')
  const singly = await writer.run(context.scaled(2), 1, Number.POSITIVE_INFINITY)
  context.record('one durable put', 1000 / singly, 'ms', { atMost: 10 })
  await writer.checkLookup(meter)
}
