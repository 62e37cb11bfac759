/** Shapes that nobody tuned to. */
import { mkdtemp, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { connect } from '@blindkv/client-wasm'
import { blindkv, type Server, serve, summaryOf } from '../support/blindkv.ts'
import { visit, withBrowser } from '../support/browser.ts'
import { startCluster } from '../support/cluster.ts'
import { type Context, median, medianOf, type Scenario, timed } from '../support/context.ts'
import { floorMilliseconds } from '../support/floor.ts'
import { exchange, Meter } from '../support/meter.ts'
import { withPlugin } from '../support/plugin.ts'
import { stopPrograms } from '../support/processes.ts'
import { hostSite } from '../support/site.ts'
import { checkValue, folderWith, keyOf, nameOf, type Shape } from '../support/tables.ts'

const SHAPES: readonly Shape[] = [
  { rows: 1, valueBytes: 100 },
  { rows: 1025, valueBytes: 100 },
  { rows: 65_537, valueBytes: 0 },
  { rows: 65_537, valueBytes: 1 },
  { rows: 262_145, valueBytes: 100 },
  { rows: 16_385, valueBytes: 4096 },
  { rows: 33, valueBytes: 100_000 },
  { rows: 513, valueBytes: 100_000 },
  { rows: 131_073, valueBytes: 100, rareBytes: 100_000 },
  { rows: 1, valueBytes: 0, engine: 'equality' },
  { rows: 32_769, valueBytes: 100, engine: 'equality' },
  { rows: 1025, valueBytes: 4096, engine: 'equality' },
  { rows: 20_001, valueBytes: 100, rareBytes: 60_000, engine: 'equality' },
]

const runsFor = (shape: Shape): number => (shape.engine ? 3 : 9)

async function rankByFloor(context: Context, server: Server, shapes: Shape[]): Promise<void> {
  const meter = new Meter(server)
  const pings: number[] = []
  while (pings.length < 21) pings.push((await exchange(`${server.url}/healthz`)).milliseconds)

  const results = []
  for (const shape of shapes) {
    const lookup = await meter.timeLookups(server, shape, runsFor(shape))
    const table = await summaryOf(server, nameOf(shape))
    const floor = median(pings) + floorMilliseconds(context.yardsticks, table)
    const wire = (lookup.sentBytes + lookup.receivedBytes) / 1e3
    const note = `${lookup.milliseconds.toFixed(1)} ms, ${wire.toFixed(0)} kB on the wire, ${(table.memoryBytes / 1e6).toFixed(1)} MB held`
    results.push({ name: table.name, distance: lookup.milliseconds / floor, note })
  }
  await meter.close()
  for (const { name, distance, note } of results.sort((a, b) => b.distance - a.distance)) {
    context.record(name, distance, 'x floor', { note })
  }
}

/** Whole calls, from the key to the value, after one that makes the client's keys. */
async function throughSdk(
  context: Context,
  label: string,
  url: string,
  shapes: Shape[],
): Promise<void> {
  const client = await connect(url)
  for (const shape of shapes) {
    const get = async (): Promise<void> =>
      checkValue(shape, 0, await client.table(nameOf(shape)).getText(keyOf(0)))
    await get()
    context.record(`${nameOf(shape)}: ${label}`, await medianOf(runsFor(shape), get), 'ms')
  }
  await client.close()
}

/** A new process or a new visitor, which has no keys yet. */
async function fromCold(context: Context, { url }: Server, shapes: Shape[]): Promise<void> {
  for (const shape of shapes) {
    const args = ['get', nameOf(shape), keyOf(0), '--raw', '--url', url]
    const get = async (): Promise<void> => checkValue(shape, 0, await blindkv(args).succeeded())
    context.record(`${nameOf(shape)}: CLI`, await timed(get), 'ms')
  }
  const site = await hostSite(url)
  await withBrowser(async (browser) => {
    for (const shape of shapes) {
      const { first, later } = await visit(browser, site, shape)
      context.record(`${nameOf(shape)}: browser`, later, 'ms', {
        note: `${first.toFixed(0)} ms at first`,
      })
    }
  })
}

export const sweep: Scenario = async (context) => {
  const shapes = SHAPES.map((shape) => ({ ...shape, rows: context.scaled(shape.rows) }))
  const data = await folderWith(context, ...shapes)
  const server = await serve(data)
  await rankByFloor(context, server, shapes)
  await throughSdk(context, 'Node SDK', server.url, shapes)
  await fromCold(context, server, shapes)
  await server.program.stop()
  await withPlugin(data, (url) => throughSdk(context, 'plugin', url, shapes))

  const scratch = await mkdtemp(join(context.folder, 'cluster-'))
  try {
    await throughSdk(context, 'two workers', (await startCluster(scratch, data, 2)).url, shapes)
  } finally {
    await stopPrograms()
    await rm(scratch, { recursive: true })
  }
}
