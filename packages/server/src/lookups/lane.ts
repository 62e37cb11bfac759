import type { Answerer, PendingLookup } from './answerer.ts'
import { Queue } from './queue.ts'
import type { QueuedLookup } from './queued-lookup.ts'

export interface LaneLimits {
  readonly queriesPerPass: number
  readonly queriesPerJob: number
  readonly waitingRequests: number
}

/** One engine's queue. A subclass decides what runs when. */
export abstract class Lane {
  protected readonly limits: LaneLimits
  protected readonly queue: Queue

  constructor(limits: LaneLimits) {
    this.limits = limits
    this.queue = new Queue(limits.waitingRequests)
  }

  get waiting(): number {
    return this.queue.waiting.length
  }

  submit(table: Answerer, lookup: PendingLookup): Promise<Uint8Array> {
    // Lookups that come together go into one job.
    queueMicrotask(() => this.dispatch())
    return this.queue.add(table, lookup)
  }

  protected abstract dispatch(): void

  protected isLong({ count }: QueuedLookup): boolean {
    return count > this.limits.queriesPerJob
  }

  /** Runs slices of one table as a job, beside `jobs - 1` others. Gives the time a query took. */
  protected async run(job: ReadonlyMap<QueuedLookup, PendingLookup>, jobs = 1): Promise<number> {
    const lookups = [...job.keys()]
    const slices = [...job.values()]
    const { table } = lookups[0]
    const started = performance.now()
    const outcomes = await table.answer(slices).catch((error: Error) => slices.map(() => error))
    const milliseconds = (performance.now() - started) / jobs
    const perQuery = milliseconds / slices.reduce((total, { count }) => total + count, 0)
    if (outcomes.every((outcome) => outcome instanceof Uint8Array)) {
      this.queue.noteCost(table, perQuery)
    }
    for (const [index, lookup] of lookups.entries()) lookup.accept(outcomes[index])
    return perQuery
  }
}
