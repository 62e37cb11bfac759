/** Other systems on the same work, each timed between two timings of blindkv. */
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import * as v from 'valibot'
import { type Bar, plotBars } from '../report/plot.ts'
import { serve } from '../support/blindkv.ts'
import { median, type Scenario } from '../support/context.ts'
import { Meter } from '../support/meter.ts'
import { Program } from '../support/processes.ts'
import { folderWith, usualShape } from '../support/tables.ts'
import { equalityShape } from './equality.ts'

const peersSchema = v.array(
  v.object({
    name: v.string(),
    /** The engine whose usual table the peer is given. */
    engine: v.picklist(['bucket', 'equality']),
    /** A program and its arguments. It prints a `TIME_LINE` for each lookup. */
    command: v.tupleWithRest([v.string()], v.string()),
  }),
)
const TIME_LINE = /Server CPU time \(ms\): *([\d.]+)/g

async function timePeer([program, ...args]: [string, ...string[]]): Promise<number> {
  const output = await new Program(program, args).succeeded()
  const times = [...output.matchAll(TIME_LINE)].map(([, time]) => Number(time))
  if (times.length === 0) throw new Error(`${program} printed nothing like ${TIME_LINE}`)
  return median(times)
}

export const peers: Scenario = async (context) => {
  if (!context.peersFile) throw new Error('name the peers with --peers FILE')
  const all = v.parse(peersSchema, JSON.parse(await readFile(context.peersFile, 'utf8')))
  const groups: [string, Bar[]][] = []
  for (const shape of [usualShape(context), equalityShape(context)]) {
    const { engine = 'bucket', rows } = shape
    const server = await serve(await folderWith(context, shape))
    const meter = new Meter(server)
    const timeOurs = async (): Promise<number> =>
      (await meter.timeLookups(server, shape, shape.engine ? 7 : 21)).milliseconds
    const ours = [await timeOurs()]
    const bars: Bar[] = []
    for (const { name, command } of all.filter((peer) => peer.engine === engine)) {
      bars.push({ name, milliseconds: await timePeer(command) })
      ours.push(await timeOurs())
    }
    await server.program.stop()
    const own = { name: `blindkv, ${engine}`, milliseconds: median(ours) }
    context.record(own.name, own.milliseconds, 'ms', { note: ours.map(Math.round).join(', ') })
    for (const { name, milliseconds } of bars) {
      const note = `${milliseconds.toFixed(0)} ms`
      context.record(name, milliseconds / own.milliseconds, 'x ours', { atLeast: 2, note })
    }
    groups.push([`${rows.toLocaleString('en-US')} rows of 256 bytes`, [own, ...bars]])
  }
  await writeFile(join(context.out, 'peers.svg'), plotBars(groups))
}
