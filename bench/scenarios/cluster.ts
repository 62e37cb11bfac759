import { mkdtemp, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { findTables, withSnapshot } from '../../packages/server/src/store/index.ts'
import { admin, blindkv, serve } from '../support/blindkv.ts'
import type { Context, Scenario } from '../support/context.ts'
import { Meter } from '../support/meter.ts'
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

/** Times lookups of one table in several set-ups, with one client. */
class Trials {
  readonly #context: Context
  #meter: Meter | undefined

  constructor(context: Context) {
    this.#context = context
  }

  /** With no workers, it is one machine without NATS. */
  async time(shape: Shape, workers: number, runs: number): Promise<number> {
    const data = await folderWith(this.#context, shape)
    const folder = await mkdtemp(join(this.#context.folder, 'cluster-'))
    try {
      const server = await (workers ? startCluster(folder, data, shape, workers) : serve(data))
      this.#meter ??= new Meter(server)
      return (await this.#meter.timeLookups(server, shape, runs)).milliseconds
    } finally {
      await stopPrograms()
      await rm(folder, { recursive: true })
    }
  }

  async overhead(name: string, shape: Shape, runs: number, atMost: number): Promise<void> {
    const alone = await this.time(shape, 0, runs)
    const added = (await this.time(shape, 1, runs)) - alone
    this.#context.record(name, added, 'ms', { atMost, note: `to ${alone.toFixed(1)} ms` })
  }

  async speedUp(name: string, shape: Shape, runs: number): Promise<void> {
    const [one, two] = [await this.time(shape, 1, runs), await this.time(shape, 2, runs)]
    const note = `${two.toFixed(0)} ms, against ${one.toFixed(0)} ms`
    this.#context.record(name, one / two, 'x', { atLeast: 1.6, note })
  }
}

async function startCluster(
  folder: string,
  data: string,
  shape: Shape,
  shards: number,
): ReturnType<typeof serve> {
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
  const trials = new Trials(context)
  await trials.overhead('coordination adds, bucket', usualShape(context, 10_000), 51, 5)
  await trials.overhead('coordination adds, equality', equalityShape(context), 9, 40)
  await trials.speedUp('two workers against one, 2^18 equality', equalityShape(context, 2 ** 18), 3)
}

export const clusterLarge: Scenario = (context) =>
  new Trials(context).speedUp(
    'two workers against one, 2^22 bucket',
    usualShape(context, 2 ** 22),
    11,
  )
