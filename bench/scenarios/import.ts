import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { withSnapshot } from '../../packages/server/src/disk/snapshot.ts'
import { findTables } from '../../packages/server/src/disk/store.ts'
import { runImport, serve } from '../support/blindkv.ts'
import { type Context, type Scenario, timed } from '../support/context.ts'
import { Meter } from '../support/meter.ts'
import { type FileKind, fileWith, nameOf, usualShape } from '../support/tables.ts'

async function measureImport(context: Context, kind: FileKind): Promise<void> {
  const shape = usualShape(context)
  const name = nameOf(shape)
  const data = join(context.folder, 'imported')
  const file = await fileWith(context, shape, kind)
  const usage = await runImport([name, file, '--value', 'value', '--data', data])
  context.record(`import 2^20 x 256 B, unsorted ${kind}`, usage.seconds, 's', {
    atMost: 20,
    note: `${usage.cpuSeconds.toFixed(1)} s of CPU, heap ${(usage.heapBytes / 1e6).toFixed(0)} MB`,
  })

  const location = (await findTables(data)).get(name) as string
  let bytes = 0
  const reading = await timed(() =>
    withSnapshot(location, (snapshot) => {
      for (const chunk of snapshot.chunks()) bytes += chunk.length
    }),
  )
  context.record('read it back', reading / 1000, 's', { note: `${(bytes / 1e6).toFixed(0)} MB` })

  const server = await serve(data, { threads: 2 })
  context.record('start to ready, two threads', server.readySeconds, 's', { atMost: 4 })
  const meter = new Meter(server)
  for (const index of [0, shape.rows >> 1, shape.rows - 1, shape.rows])
    await meter.check(shape, index)
  await server.program.stop()
  await rm(data, { recursive: true })
}

export const importCsv: Scenario = (context) => measureImport(context, 'csv')

export const importFormats: Scenario = async (context) => {
  await measureImport(context, 'quoted.csv')
  await measureImport(context, 'jsonl')
}
