import { BlindKvError } from '@blindkv/shared'
import { TryLater } from '../errors.ts'
import type { Answerer, PendingLookup } from './answerer.ts'

interface LaneLimits {
  /** Queries that one job may gather. */
  readonly queriesPerJob: number
  readonly runningJobs: number
  readonly waitingRequests: number
}

interface Entry {
  readonly table: Answerer
  readonly lookup: PendingLookup
  settle(outcome: Uint8Array | Error): void
}

const LONGEST_WAIT_MILLISECONDS = 20_000

/** A bounded queue. The oldest lookup goes next, with those that can share its pass. */
export class Lane {
  readonly #limits: LaneLimits
  readonly #waiting = new Set<Entry>()
  readonly #millisecondsPerQuery = new WeakMap<Answerer, number>()
  #running = 0

  constructor(limits: LaneLimits) {
    this.#limits = limits
  }

  get waiting(): number {
    return this.#waiting.size
  }

  submit(table: Answerer, lookup: PendingLookup): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      if (lookup.signal.aborted) throw new BlindKvError('ABORTED')
      this.#checkRoom()
      if (!table.hold()) throw new BlindKvError('STALE_MANIFEST')
      const leave = (): void => {
        if (this.#waiting.delete(entry)) entry.settle(new BlindKvError('ABORTED'))
      }
      const entry: Entry = {
        table,
        lookup,
        settle(outcome) {
          lookup.signal.removeEventListener('abort', leave)
          table.letGo()
          if (outcome instanceof Error) reject(outcome)
          else resolve(outcome)
        },
      }
      lookup.signal.addEventListener('abort', leave)
      this.#waiting.add(entry)
      // Lookups that come together, as a coordinator's do, go into one job.
      queueMicrotask(() => this.#dispatch())
    })
  }

  #checkRoom(): void {
    let wait = 0
    for (const { table, lookup } of this.#waiting) {
      wait += lookup.count * (this.#millisecondsPerQuery.get(table) ?? 0)
    }
    wait /= this.#limits.runningJobs
    if (this.waiting < this.#limits.waitingRequests && wait < LONGEST_WAIT_MILLISECONDS) return
    throw new TryLater('BUSY', `${this.waiting} lookups are waiting already`, wait / 2)
  }

  #dispatch(): void {
    while (this.#running < this.#limits.runningJobs && this.waiting > 0) this.#run(this.#gather())
  }

  #gather(): Entry[] {
    const [first, ...others] = this.#waiting
    const job = [first]
    let room = this.#limits.queriesPerJob - first.lookup.count
    for (const entry of others) {
      if (entry.table !== first.table || entry.lookup.count > room) continue
      room -= entry.lookup.count
      job.push(entry)
    }
    for (const entry of job) this.#waiting.delete(entry)
    return job
  }

  async #run(job: Entry[]): Promise<void> {
    const { table } = job[0]
    const started = performance.now()
    this.#running += 1
    const outcomes = await table
      .answer(job.map(({ lookup }) => lookup))
      .catch((error: Error) => job.map(() => error))
    this.#running -= 1
    if (outcomes.every((outcome) => outcome instanceof Uint8Array)) {
      const count = job.reduce((total, { lookup }) => total + lookup.count, 0)
      this.#millisecondsPerQuery.set(table, (performance.now() - started) / count)
    }
    this.#dispatch()
    for (const [index, entry] of job.entries()) entry.settle(outcomes[index])
  }
}
