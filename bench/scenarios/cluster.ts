import { mkdtemp, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { findTables, withSnapshot } from '../../packages/server/src/store/index.ts'
import { admin, blindkv, type Server, serve } from '../support/blindkv.ts'
import { type Context, median, type Scenario } from '../support/context.ts'
import { closeClients, Meter } from '../support/meter.ts'
import { Program, stopPrograms } from '../support/processes.ts'
import { folderWith, nameOf, type Shape, usualShape } from '../support/tables.ts'
import { equalityShape } from './equality.ts'

async function startNats(folder: string): Promise<string> {
  // Debian installs it where only root's PATH looks.
  const nats = new Program('nats-server', ['-js', '-sd', folder, '-a', '127.0.0.1', '-p', '-1'], {
    PATH: `${process.env.PATH}:/usr/sbin`,
  })
  await nats.printed(/Server is ready/)
  return `nats://${await nats.printed(/(?<=client connections on )\S+/)}`
}

/**
 * Median lookup times of one table with so many workers, where 0 is one machine without NATS.
 * The set-ups take turns, so that a change in the machine's speed touches all alike.
 */
async function timeWith(
  context: Context,
  shape: Shape,
  workerCounts: number[],
  runs: number,
): Promise<number[]> {
  const data = await folderWith(context, shape)
  const scratch = await mkdtemp(join(context.folder, 'cluster-'))
  const setUps: { meter: Meter; times: number[] }[] = []
  try {
    for (const workers of workerCounts) {
      const folder = join(scratch, `${workers}`)
      const server = await (workers ? startCluster(folder, data, shape, workers) : serve(data))
      setUps.push({ meter: new Meter(server), times: [] })
    }
    for (let run = 0; run < runs; run++) {
      for (const { meter, times } of setUps) {
        times.push((await meter.timeLookups(meter.server, shape, 1)).milliseconds)
      }
    }
    return setUps.map(({ times }) => median(times))
  } finally {
    await closeClients()
    await stopPrograms()
    await rm(scratch, { recursive: true })
  }
}

async function overhead(
  context: Context,
  shape: Shape,
  runs: number,
  atMost: number,
): Promise<void> {
  const [alone, coordinated] = await timeWith(context, shape, [0, 1], runs)
  const name = `coordination adds, ${shape.engine ?? 'bucket'}`
  context.record(name, coordinated - alone, 'ms', { atMost, note: `to ${alone.toFixed(1)} ms` })
}

async function speedUp(context: Context, name: string, shape: Shape, runs: number): Promise<void> {
  const [one, two] = await timeWith(context, shape, [1, 2], runs)
  const note = `${two.toFixed(0)} ms, against ${one.toFixed(0)} ms`
  context.record(`two workers against one, ${name}`, one / two, 'x', { atLeast: 1.6, note })
}

async function startCluster(
  folder: string,
  data: string,
  shape: Shape,
  shards: number,
): Promise<Server> {
  const nats = await startNats(folder)
  const server = await serve(join(folder, 'coordinator'), {
    flags: ['--nats', nats, '--shards', `${shards}`],
  })
  for (let shard = 0; shard < shards; shard++) {
    const flags = ['--shard', `${shard}`, '--threads', '1', '--data', join(folder, `${shard}`)]
    await blindkv(['worker', '--nats', nats, ...flags]).printed(/shard \d+ ready/)
  }
  const name = nameOf(shape)
  await withSnapshot((await findTables(data)).get(name) as string, (snapshot) =>
    admin(server, 'PUT', `/${name}?engine=${snapshot.info.engine}`, { body: snapshot.chunks() }),
  )
  return server
}

export const cluster: Scenario = async (context) => {
  await overhead(context, usualShape(context, 10_000), 51, 5)
  await overhead(context, equalityShape(context), 11, 40)
  await speedUp(context, '2^18 equality', equalityShape(context, 2 ** 18), 3)
}

export const clusterLarge: Scenario = (context) =>
  speedUp(context, '2^22 bucket', usualShape(context, 2 ** 22), 11)
