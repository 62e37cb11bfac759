import { setTimeout as sleep } from 'node:timers/promises'
import { createInbox, deadline, type Msg, type NatsConnection } from '@nats-io/transport-node'
import type { FastifyBaseLogger } from 'fastify'
import { Pool } from '../../addon/pool.ts'
import { hasCode } from '../../errors.ts'
import { KeyCache } from '../../lookups/key-cache.ts'
import { Scheduler } from '../../lookups/scheduler.ts'
import type { NatsOptions } from '../../options.ts'
import { type BlindKvOptions, settingsOf } from '../../options.ts'
import { MemoryBudget } from '../../tables/memory-budget.ts'
import { respond } from '../nats/calls.ts'
import { connectNats } from '../nats/connection.ts'
import { rollCallSubject, type ShardCall, shardSubject } from '../shard-calls.ts'
import { KeyBuckets } from '../storage/key-buckets.ts'
import { type LogEnd, TableLog } from '../storage/table-log.ts'
import type { WorkerHost } from './shard-build.ts'
import { ShardTable } from './shard-table.ts'
import { SnapshotSource } from './snapshot-source.ts'

const FOLLOW_MILLISECONDS = 1000

interface WorkerOptions extends BlindKvOptions {
  readonly nats: NatsOptions
  readonly shard: number
}

/** Holds one shard of every table, and answers coordinators. */
export class ShardWorker {
  readonly #host: WorkerHost
  readonly #connection: NatsConnection
  readonly #tables = new Map<string, ShardTable>()
  readonly #calls = new Set<Promise<void>>()
  readonly #stopping = new AbortController()

  /** Resolves once it has caught up with the log. Until then, no coordinator can see it. */
  static async start(options: WorkerOptions, logger: FastifyBaseLogger): Promise<ShardWorker> {
    const { shard, data } = options
    const settings = settingsOf(options)
    const pool = new Pool(settings.threads)
    const nats = await connectNats(options.nats, logger)
    try {
      const log = await TableLog.open(nats)
      await log.setWorkerMemory(shard, settings.tableMemoryBytes)
      const host = {
        shard,
        connection: nats.connection,
        log,
        logger,
        pool,
        keys: new KeyCache(pool, new KeyBuckets(nats, settings), settings),
        memory: new MemoryBudget(settings.tableMemoryBytes),
        scheduler: new Scheduler(settings.maxQueue),
        snapshots: new SnapshotSource(log.blobs, pool, shard, data),
      }
      const worker = new ShardWorker(host)
      // The second pass takes the writes that came during the first.
      for (const _pass of [1, 2]) await worker.#catchUp(await log.end())
      host.memory.started()
      await worker.#listen()
      worker.#follow()
      return worker
    } catch (error) {
      await nats.connection.close()
      throw error
    }
  }

  private constructor(host: WorkerHost) {
    this.#host = host
    this.#connection = host.connection
  }

  /** Leaves the queue group, and finishes the calls that it has taken. */
  async close(): Promise<void> {
    this.#stopping.abort()
    const flush = (): Promise<void> =>
      deadline(this.#connection.flush(), FOLLOW_MILLISECONDS).catch(() => {})
    await flush()
    await Promise.all(this.#calls)
    await flush()
    await this.#connection.close()
    await this.#host.pool.close()
  }

  async #listen(): Promise<void> {
    const connection = this.#connection
    const { shard } = this.#host
    const own = createInbox()
    const callback = (error: Error | null, message: Msg): void => {
      if (!error && message.reply) this.#take(message)
    }
    const subscriptions = [
      connection.subscribe(shardSubject(shard), { queue: 'replicas', callback }),
      connection.subscribe(own, { callback }),
      connection.subscribe(rollCallSubject(shard), {
        callback: (error, message) => void (error || message.respond(own)),
      }),
    ]
    this.#stopping.signal.addEventListener('abort', () => {
      for (const subscription of subscriptions) subscription.drain().catch(() => {})
    })
    await connection.flush()
  }

  #take(message: Msg): void {
    const call = respond(this.#connection, message, (call: ShardCall, signal) =>
      this.#handle(call, signal),
    )
      .catch((error) => this.#host.logger.warn({ err: error }, 'a call was lost on the way'))
      .finally(() => this.#calls.delete(call))
    this.#calls.add(call)
  }

  async #handle({ name, request }: ShardCall, signal: AbortSignal): Promise<unknown> {
    if (name === 'answer') return this.#table(request.table).answer(request, signal)
    if (name === 'checkRoom') return this.#table(request.table).checkRoom(request.lengths)
    if (name === 'tryWrite') return this.#table(request.table).tryWrite(request)
    return this.#table(request.definition.name).prepare(request)
  }

  /** Stays a second behind the log, so as not to overtake a lookup that is on its way here. */
  async #follow(): Promise<void> {
    const { signal } = this.#stopping
    let followed = ''
    while (!signal.aborted) {
      try {
        const end = await this.#host.log.end()
        await sleep(FOLLOW_MILLISECONDS, undefined, { signal })
        if (end.stamp !== followed) await this.#catchUp(end)
        followed = end.stamp
      } catch (error) {
        if (signal.aborted) return
        this.#host.logger.warn({ err: error }, 'could not follow the log')
        await sleep(FOLLOW_MILLISECONDS)
      }
    }
  }

  /** One table's failure does not hold the others back. One that is too large is left to replicas. */
  async #catchUp(end: LogEnd): Promise<void> {
    const { log, logger } = this.#host
    const failures: unknown[] = []
    // A build needs room beyond what it keeps, so the largest goes first.
    const sizes = new Map((await log.definitions()).map((each) => [each.name, each.snapshot.bytes]))
    const names = [...new Set([...sizes.keys(), ...this.#tables.keys()])]
    for (const table of names.sort(
      (a, b) => (sizes.get(b) ?? Infinity) - (sizes.get(a) ?? Infinity),
    )) {
      await this.#table(table)
        .catchUp(end)
        .catch((error) => {
          if (hasCode(error, 'TABLE_TOO_LARGE')) logger.error({ table }, error.message)
          else failures.push(error)
        })
    }
    if (failures.length > 0) throw failures[0]
  }

  #table(name: string): ShardTable {
    const table = this.#tables.get(name) ?? new ShardTable(this.#host, name)
    this.#tables.set(name, table)
    return table
  }
}
