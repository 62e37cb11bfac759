import type { Answerer, PendingLookup } from './answerer.ts'
import { Lane } from './lane.ts'
import type { QueuedLookup } from './queued-lookup.ts'
import { Shares } from './shares.ts'

/** A job takes further passes over a small table, or the gaps between jobs would cost much. */
const SHORT_JOB_MILLISECONDS = 25

/**
 * For tables in this process. It runs one small job at a time, since the addon spreads that over
 * all its threads, and shares the time equally between clients.
 */
export class SlicingLane extends Lane {
  readonly #shares = new Shares()
  /** A client's long and short requests take turns, since one address may stand for many users. */
  readonly #longIsNext = new Set<string>()
  #running = false

  override submit(table: Answerer, lookup: PendingLookup): Promise<Uint8Array> {
    this.#shares.open(lookup.client)
    return super.submit(table, lookup)
  }

  protected async dispatch(): Promise<void> {
    if (this.#running) return
    this.#running = true
    for (let next = this.#inTurn(); next.length > 0; next = this.#inTurn()) {
      const job = this.#gather(next)
      const perQuery = await this.run(job)
      for (const { client, count } of job.values()) this.#shares.charge(client, count * perQuery)
    }
    this.#running = false
  }

  #inTurn(): QueuedLookup[] {
    const lookups = [...this.queue.lookups]
    const clients = this.#shares.rank(new Set(lookups.map(({ client }) => client)))
    const ranks = new Map(clients.map((client, rank) => [client, rank]))
    for (const client of this.#longIsNext) if (!ranks.has(client)) this.#longIsNext.delete(client)
    const turn = (lookup: QueuedLookup): number =>
      2 * (ranks.get(lookup.client) as number) +
      Number(this.isLong(lookup) !== this.#longIsNext.has(lookup.client))
    return lookups.sort((a, b) => turn(a) - turn(b))
  }

  /** The first lookup's next queries, and then those of others that can share their pass. */
  #gather(lookups: readonly QueuedLookup[]): Map<QueuedLookup, PendingLookup> {
    const { table } = lookups[0]
    const job = new Map<QueuedLookup, PendingLookup>()
    let room = this.#jobSize(table)
    for (const lookup of lookups) {
      if (room <= 0 || lookup.table !== table) continue
      const slice = lookup.take(room)
      job.set(lookup, slice)
      room -= slice.count
      if (this.isLong(lookup)) this.#longIsNext.delete(lookup.client)
      else this.#longIsNext.add(lookup.client)
    }
    return job
  }

  #jobSize(table: Answerer): number {
    const { queriesPerPass, queriesPerJob } = this.limits
    const perQuery = this.queue.costOf(table) ?? SHORT_JOB_MILLISECONDS
    const passes = Math.floor(SHORT_JOB_MILLISECONDS / (queriesPerPass * perQuery))
    return Math.min(Math.max(passes, 1) * queriesPerPass, queriesPerJob)
  }
}
