/** One small table through each interface, so that fixed costs show. */
import { randomInt } from 'node:crypto'
import { connect } from '@blindkv/client-wasm'
import { blindkv, type Server, serve } from '../support/blindkv.ts'
import { type Context, medianOf, type Scenario, timed } from '../support/context.ts'
import { Meter } from '../support/meter.ts'
import { withPlugin } from '../support/plugin.ts'
import {
  checkValue,
  folderWith,
  keyOf,
  nameOf,
  type Shape,
  usualShape,
  valueFor,
} from '../support/tables.ts'

const MANY = 50

async function throughSdk(
  context: Context,
  label: string,
  url: string,
  shape: Shape,
): Promise<void> {
  const client = await connect(url)
  const lookup = async (): Promise<void> => {
    const index = randomInt(shape.rows)
    checkValue(shape, index, await client.table(nameOf(shape)).getText(keyOf(index)))
  }
  context.record(`${label}: first lookup`, await timed(lookup), 'ms')
  context.record(`${label}: later lookups, whole`, await medianOf(21, lookup), 'ms')
  await client.close()
}

async function throughCli(context: Context, { url }: Server, shape: Shape): Promise<void> {
  const run = (...args: string[]): Promise<string> => blindkv([...args, '--url', url]).succeeded()
  const name = nameOf(shape)
  const get = async (): Promise<void> =>
    checkValue(shape, 0, await run('get', name, keyOf(0), '--raw'))
  context.record('blindkv get', await medianOf(3, get), 'ms')
  const put = (): Promise<string> => run('put', name, keyOf(0), valueFor(shape, 0))
  context.record('blindkv put', await medianOf(3, put), 'ms')
  context.record('blindkv export', await timed(() => run('export', name)), 'ms')
}

async function manyClients(context: Context, server: Server, shape: Shape): Promise<void> {
  const meters = Array.from({ length: Math.max(2, context.scaled(20)) }, () => new Meter(server))
  for (const meter of meters) await meter.checkAny(shape)
  const before = server.program.cpuMilliseconds()
  for (let round = 0; round < 10; round++) {
    await Promise.all(meters.map((meter) => meter.checkAny(shape)))
  }
  const cpu = (server.program.cpuMilliseconds() - before) / (10 * meters.length)
  context.record(`${meters.length} clients at once: server CPU a lookup`, cpu, 'ms')
  await Promise.all(meters.map((meter) => meter.close()))
}

async function manyTables(context: Context): Promise<void> {
  const shapes = Array.from({ length: MANY }, (_, index) => ({
    rows: 100 + index,
    valueBytes: 256,
  }))
  const server = await serve(await folderWith(context, ...shapes))
  context.record(`${MANY} small tables: start to ready`, server.readySeconds, 's')
  const meter = new Meter(server)
  for (const shape of shapes) await meter.checkAny(shape)
  context.record(`${MANY} small tables: memory`, server.program.memoryBytes() / 1e6, 'MB')
}

export const interfaces: Scenario = async (context) => {
  const shape = usualShape(context, 10_000)
  const data = await folderWith(context, shape)
  const server = await serve(data)
  context.record('blindkv serve: start to ready', server.readySeconds, 's')
  await throughSdk(context, 'Node SDK', server.url, shape)
  await throughCli(context, server, shape)
  await manyClients(context, server, shape)
  await server.program.stop()

  await withPlugin(data, (url) => throughSdk(context, 'Node SDK to the plugin', url, shape))
  await manyTables(context)
}
