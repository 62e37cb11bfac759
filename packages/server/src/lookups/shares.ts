interface Account {
  /** Milliseconds, on the scale of the clock. */
  used: number
  served: boolean
}

/**
 * Start-time fair queueing: the client that has used the least time goes next. One that arrives
 * counts as having used what the last to go had, so it is next, and saves up nothing while away.
 */
export class Shares {
  readonly #accounts = new Map<string, Account>()
  #clock = 0
  #clients = 0

  /** The clients that want a turn, in the order in which they get one. */
  rank(clients: ReadonlySet<string>): string[] {
    for (const [client, { used }] of this.#accounts) {
      const isSettled = used <= this.#clock || clients.size === 0
      if (isSettled && !clients.has(client)) this.#accounts.delete(client)
    }
    const ranked = [...clients].sort((a, b) => this.open(a).used - this.open(b).used)
    if (ranked.length > 0) this.#clock = Math.max(this.#clock, this.open(ranked[0]).used)
    this.#clients = ranked.length
    return ranked
  }

  charge(client: string, milliseconds: number): void {
    const account = this.open(client)
    account.used += milliseconds
    // Or else a stream of newcomers would stop the clock, and starve all who came before.
    if (!account.served) this.#clock += milliseconds / this.#clients
    account.served = true
  }

  /** For a client that arrives. */
  open(client: string): Account {
    const account = this.#accounts.get(client) ?? { used: this.#clock, served: false }
    this.#accounts.set(client, account)
    return account
  }
}
