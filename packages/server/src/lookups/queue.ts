import { BlindKvError } from '@blindkv/shared'
import { TryLater } from '../errors.ts'
import type { Answerer, PendingLookup } from './answerer.ts'
import { QueuedLookup } from './queued-lookup.ts'

const LONGEST_WAIT_MILLISECONDS = 20_000
/** Jobs are small, and one that happens to be slow should get nobody refused. */
const LATEST_WEIGHT = 1 / 8

/** What one client has waiting. */
interface Backlog {
  readonly lookups: QueuedLookup[]
  milliseconds: number
}

/** The requests of one lane, oldest first. When it is full, it refuses whoever fills it. */
export class Queue {
  readonly lookups = new Set<QueuedLookup>()
  readonly #millisecondsPerQuery = new WeakMap<Answerer, number>()
  readonly #mostWaiting: number

  constructor(mostWaiting: number) {
    this.#mostWaiting = mostWaiting
  }

  get waiting(): QueuedLookup[] {
    return [...this.lookups].filter(({ begun }) => !begun)
  }

  /** The milliseconds that a query has taken of late. */
  costOf(table: Answerer): number | undefined {
    return this.#millisecondsPerQuery.get(table)
  }

  noteCost(table: Answerer, milliseconds: number): void {
    const earlier = this.costOf(table) ?? milliseconds
    this.#millisecondsPerQuery.set(table, earlier + LATEST_WEIGHT * (milliseconds - earlier))
  }

  add(table: Answerer, lookup: PendingLookup): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      if (lookup.signal.aborted) throw new BlindKvError('ABORTED')
      this.#makeRoom(lookup.client)
      if (!table.retain()) throw new BlindKvError('STALE_MANIFEST')
      const queued = new QueuedLookup(table, lookup, (outcome) => {
        this.lookups.delete(queued)
        if (outcome instanceof Error) reject(outcome)
        else resolve(outcome)
      })
      this.lookups.add(queued)
    })
  }

  #makeRoom(client: string): void {
    const { waiting } = this
    const backlogs = this.#backlogsOf(waiting)
    const own = backlogs.get(client) ?? { lookups: [], milliseconds: 0 }
    let wait = 0
    let longest = own
    for (const backlog of backlogs.values()) {
      // While this client's backlog is served, each other client gets as much and no more.
      wait += Math.min(backlog.milliseconds, own.milliseconds)
      if (backlog.lookups.length > longest.lookups.length) longest = backlog
    }
    const refusal = ({ lookups, milliseconds }: Backlog): TryLater => {
      const message = `${waiting.length} lookups are waiting already, ${lookups.length} of them yours`
      return new TryLater('BUSY', message, milliseconds / 2)
    }
    if (wait >= LONGEST_WAIT_MILLISECONDS) throw refusal(own)
    if (waiting.length < this.#mostWaiting) return
    if (longest.lookups.length <= own.lookups.length + 1) throw refusal(own)
    longest.lookups.at(-1)?.settle(refusal(longest))
  }

  #backlogsOf(waiting: readonly QueuedLookup[]): Map<string, Backlog> {
    const backlogs = new Map<string, Backlog>()
    for (const lookup of waiting) {
      const backlog = backlogs.get(lookup.client) ?? { lookups: [], milliseconds: 0 }
      backlog.lookups.push(lookup)
      backlog.milliseconds += lookup.count * (this.costOf(lookup.table) ?? 0)
      backlogs.set(lookup.client, backlog)
    }
    return backlogs
  }
}
