import { Lane } from './lane.ts'
import type { QueuedLookup } from './queued-lookup.ts'

/** Enough to keep a shard's replicas busy. */
const PASSES_FOR_EACH_CLIENT = 8

/**
 * For tables on a cluster's workers, which slice requests and share out their time. This sends each
 * request whole and at once, unless its own client has enough on the way.
 */
export class RelayLane extends Lane {
  protected dispatch(): void {
    const { queriesPerPass } = this.limits
    const sent = new Map<string, { requests: number; queries: number }>()
    const begun = [...this.queue.lookups].filter((lookup) => lookup.begun)
    for (const lookup of [...begun, ...this.queue.waiting]) {
      // Long requests are counted apart, so that they hold up no short ones from the same address.
      const stream = `${this.isLong(lookup)} ${lookup.client}`
      const own = sent.get(stream) ?? { requests: 0, queries: 0 }
      if (!lookup.begun && own.queries >= PASSES_FOR_EACH_CLIENT * queriesPerPass) continue
      // A request puts one pass at a time on a worker, however long it is.
      own.queries += Math.min(lookup.count, queriesPerPass)
      own.requests += 1
      sent.set(stream, own)
      if (!lookup.begun) this.#send(lookup, own.requests)
    }
  }

  async #send(lookup: QueuedLookup, requests: number): Promise<void> {
    await this.run(new Map([[lookup, lookup.take(lookup.count)]]), requests)
    this.dispatch()
  }
}
