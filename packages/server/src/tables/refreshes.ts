import { setTimeout as sleep } from 'node:timers/promises'
import type { FastifyBaseLogger } from 'fastify'
import { hasCode, shuttingDown } from '../errors.ts'
import type { RowChunk } from '../rows/chunk.ts'
import type { Holds } from './holds.ts'
import type { Service } from './service.ts'

/** Writes come in bursts, and each refresh sends searches back for a new manifest. */
const GATHERING_MILLISECONDS = 250
const SHORTEST_REST_MILLISECONDS = 1000
/** Finds what a failure left undone, or a coordinator that stopped after a write. */
const SWEEP_MILLISECONDS = 60_000

/** One that has not begun. All who ask meanwhile share it. */
interface Upcoming {
  readonly done: Promise<void>
  readonly hurry: AbortController
}

/** Brings derived parts up to their table's rows, in the background. */
export class Refreshes {
  readonly #service: Service
  readonly #holds: Holds
  readonly #log: FastifyBaseLogger
  readonly #upcoming = new Map<string, Upcoming>()
  /** For each table: resolves, when its last refresh has ended, to the time for the next. */
  readonly #last = new Map<string, Promise<number>>()
  readonly #sweeper = setInterval(() => this.#sweep(), SWEEP_MILLISECONDS).unref()
  #isStopped = false

  constructor(service: Service, holds: Holds, log: FastifyBaseLogger) {
    this.#service = service
    this.#holds = holds
    this.#log = log
    this.#sweep()
  }

  /** Resolves when lookups by key see the rows. The derived parts follow. */
  async write(table: string, rows: RowChunk): Promise<number> {
    const version = await this.#service.write(table, rows)
    this.#later(table)
    return version
  }

  /** Resolves when the derived parts hold every write that was made before this call. */
  now(table: string): Promise<void> {
    const { done, hurry } = this.#next(table)
    hurry.abort()
    return done
  }

  stop(): void {
    this.#isStopped = true
    clearInterval(this.#sweeper)
    for (const { hurry } of this.#upcoming.values()) hurry.abort()
  }

  #later(table: string): void {
    if (this.#upcoming.has(table)) return
    this.#next(table).done.catch((error) => {
      if (this.#isStopped || hasCode(error, 'UNKNOWN_TABLE')) return
      this.#log.error({ table, err: error }, "the table's index does not follow its rows")
    })
  }

  async #sweep(): Promise<void> {
    const names = await this.#service.loaded.then(() => this.#service.tableNames()).catch(() => [])
    for (const name of names) this.#later(name)
  }

  #next(table: string): Upcoming {
    return this.#upcoming.getOrInsertComputed(table, () => {
      const hurry = new AbortController()
      const began = this.#awaitTurn(table, this.#last.get(table), hurry.signal)
      const done = began.then(async () => {
        if (this.#isStopped) throw shuttingDown()
        await this.#service.refresh(table, (swap) => this.#holds.change(table, swap))
      })
      // It rests for as long as it worked, so that endless writes leave half of the time free.
      const next = Promise.allSettled([done]).then(async () => {
        const worked = performance.now() - (await began)
        return performance.now() + Math.max(worked, SHORTEST_REST_MILLISECONDS)
      })
      this.#last.set(table, next)
      return { done, hurry }
    })
  }

  async #awaitTurn(
    table: string,
    last: Promise<number> | undefined,
    signal: AbortSignal,
  ): Promise<number> {
    const rest = Math.max(((await last) ?? 0) - performance.now(), GATHERING_MILLISECONDS)
    await Promise.allSettled([sleep(rest, undefined, { signal, ref: false }), this.#service.loaded])
    this.#upcoming.delete(table)
    return performance.now()
  }
}
