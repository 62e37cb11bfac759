import { BlindKvError, keysPerReply } from '@blindkv/shared'
import type { Answerer, PendingLookup, Pin } from './answerer.ts'

/** A request from its arrival to its last reply. One slice of it runs at a time. */
export class QueuedLookup {
  readonly table: Answerer
  readonly client: string
  readonly count: number
  readonly #lookup: PendingLookup
  readonly #onSettled: (outcome: Uint8Array | Error) => void
  readonly #replies: Uint8Array[] = []
  #taken = 0
  #running = false
  #ownPin?: Pin

  /** The caller has retained the table for it. */
  constructor(
    table: Answerer,
    lookup: PendingLookup,
    onSettled: (outcome: Uint8Array | Error) => void,
  ) {
    this.table = table
    this.client = lookup.client
    this.count = lookup.count
    this.#lookup = lookup
    this.#onSettled = onSettled
    lookup.signal.addEventListener('abort', this.#leave)
  }

  get begun(): boolean {
    return this.#taken > 0
  }

  /**
   * Hands out the next queries, and any more that share a reply with them. Their outcome must come
   * back to `accept`.
   */
  take(wanted: number): PendingLookup {
    const { queries, pin } = this.#lookup
    const first = this.#taken
    const group = keysPerReply(this.table.layout)
    const count = Math.min(Math.ceil(wanted / group) * group, this.count - first)
    this.#taken += count
    this.#running = true
    if (count === this.count) return this.#lookup
    if (!pin) this.#ownPin ??= this.table.pin?.()
    const each = queries.length / this.count
    // A copy, since its buffer moves to a thread.
    const slice = new Uint8Array(queries.subarray(first * each, this.#taken * each))
    return { ...this.#lookup, queries: slice, count, pin: pin ?? this.#ownPin }
  }

  accept(outcome: Uint8Array | Error): void {
    this.#running = false
    if (outcome instanceof Error) this.settle(outcome)
    else if (this.#lookup.signal.aborted) this.#leave()
    else this.#add(outcome)
  }

  settle(outcome: Uint8Array | Error): void {
    this.#lookup.signal.removeEventListener('abort', this.#leave)
    this.#ownPin?.release()
    this.table.release()
    this.#onSettled(outcome)
  }

  #add(replies: Uint8Array): void {
    this.#replies.push(replies)
    if (this.#taken < this.count) return
    this.settle(this.#replies.length === 1 ? replies : Buffer.concat(this.#replies))
  }

  /** A running slice still needs the table and the pin. It sees the signal too, and ends early. */
  readonly #leave = (): void => {
    if (!this.#running) this.settle(new BlindKvError('ABORTED'))
  }
}
