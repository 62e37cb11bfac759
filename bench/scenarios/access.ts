import { randomInt } from 'node:crypto'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { admin, runImport, serve } from '../support/blindkv.ts'
import { type Context, median, type Scenario, timed, whileDoing } from '../support/context.ts'
import { Meter } from '../support/meter.ts'
import { fileWith, folderWith, keyOf, nameOf, type Shape, usualShape } from '../support/tables.ts'
import { type Side, sideOf, timeInTurns } from '../support/turns.ts'

const RUNS = 21

function recordRatio(context: Context, name: string, time: number, publicTime: number): void {
  const note = `${time.toFixed(1)} ms, against ${publicTime.toFixed(1)} ms`
  context.record(name, time / publicTime, 'x', { atMost: 1.15, note })
}

async function grants(context: Context, publicSide: Side): Promise<void> {
  const shape: Shape = { ...usualShape(context), access: 'grants' }
  const server = await serve(await folderWith(context, shape))
  const meter = new Meter(server)
  const index = randomInt(shape.rows)
  const path = `/${nameOf(shape)}`
  const json = { keys: [keyOf(index)] }
  const granted = await admin<{ grants: string[] }>(server, 'POST', `${path}/grants`, { json })
  const lookup = (): Promise<void> => meter.check(shape, index, { grant: granted.grants[0] })
  const [milliseconds, publicTime] = await timeInTurns([{ meter, lookup }, publicSide], RUNS)
  recordRatio(context, 'grants lookup against public', milliseconds, publicTime)

  const times: number[] = []
  meter.onLookup = (exchange) => times.push(exchange.milliseconds)
  const epoch = timed(() => admin(server, 'POST', `${path}/epochs`))
  await whileDoing(epoch, lookup)
  context.record('a new epoch, one thread, beside lookups', (await epoch) / 1000, 's', {
    atMost: 3,
    note: `${times.length} lookups of ${median(times).toFixed(1)} ms`,
  })
  await lookup()
  await server.program.stop()
}

async function knownKeys(context: Context, publicSide: Side): Promise<void> {
  const shape: Shape = { ...usualShape(context), access: 'known-keys' }
  const data = join(context.folder, 'known-keys')
  const file = await fileWith(context, shape, 'csv')
  const flags = ['--value', 'value', '--access', 'known-keys', '--data', data]
  const { cpuSeconds, seconds } = await runImport([nameOf(shape), file, ...flags])
  context.record('known-keys import, for each thread', shape.rows / cpuSeconds, 'rows/s', {
    atLeast: 20_000,
    note: `by CPU time; ${seconds.toFixed(1)} s in all`,
  })
  const server = await serve(data)
  const meter = new Meter(server)
  const [milliseconds, publicTime] = await timeInTurns([sideOf(meter, shape), publicSide], RUNS)
  const evaluation = median(meter.evaluationMilliseconds)
  recordRatio(context, 'known-keys lookup, both trips', milliseconds + evaluation, publicTime)
  await server.program.stop()
  await rm(data, { recursive: true })
}

export const access: Scenario = async (context) => {
  const shape = usualShape(context)
  const server = await serve(await folderWith(context, shape))
  const publicSide = sideOf(new Meter(server), shape)
  await grants(context, publicSide)
  await knownKeys(context, publicSide)
}
