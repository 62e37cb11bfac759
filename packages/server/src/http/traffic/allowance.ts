/** Of what the other clients leave. */
const SHARE = 2 / 3

/** A request that holds part of an allowance. */
export interface Holder {
  readonly client: string
  /** Gives back all that it holds, if its client has stalled. */
  giveWay(): void
}

/** Bytes or slots for one kind of request. No client can take them all. */
export class Allowance {
  readonly #capacity: number
  readonly #takenElsewhere: () => number
  readonly #byHolder = new Map<Holder, number>()
  readonly #byClient = new Map<string, number>()
  #used = 0

  /** `takenElsewhere` is how much of the capacity other kinds of request have taken. */
  constructor(capacity: number, takenElsewhere = (): number => 0) {
    this.#capacity = capacity
    this.#takenElsewhere = takenElsewhere
  }

  /** Whether `holder` could take this much more if it were alone. */
  couldEverTake(holder: Holder, amount: number): boolean {
    return (this.#byHolder.get(holder) ?? 0) + amount <= Math.ceil(SHARE * this.#capacity)
  }

  get used(): number {
    return this.#used
  }

  /** Whether `holder` may take this much more. Stalled requests are ended to make room. */
  makeRoom(holder: Holder, amount: number): boolean {
    for (const other of this.#byHolder.keys()) {
      if (this.#fits(holder, amount)) break
      other.giveWay()
    }
    return this.#fits(holder, amount)
  }

  take(holder: Holder, amount: number): boolean {
    if (!this.makeRoom(holder, amount)) return false
    this.#add(holder, amount)
    return true
  }

  release(holder: Holder): void {
    this.#add(holder, -(this.#byHolder.get(holder) ?? 0))
  }

  #fits({ client }: Holder, amount: number): boolean {
    const own = this.#byClient.get(client) ?? 0
    const left = this.#capacity - this.#takenElsewhere() - (this.#used - own)
    return own + amount <= Math.ceil(SHARE * left)
  }

  #add(holder: Holder, amount: number): void {
    this.#used += amount
    addTo(this.#byHolder, holder, amount)
    addTo(this.#byClient, holder.client, amount)
  }
}

function addTo<Key>(totals: Map<Key, number>, key: Key, amount: number): void {
  const total = (totals.get(key) ?? 0) + amount
  if (total === 0) totals.delete(key)
  else totals.set(key, total)
}
