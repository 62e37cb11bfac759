import { setTimeout as sleep } from 'node:timers/promises'
import type { Peers } from './service.ts'

function waitAlsoFor(
  waits: Map<string, Promise<unknown>>,
  table: string,
  next: Promise<unknown>,
): void {
  const all: Promise<unknown> = Promise.allSettled([waits.get(table), next]).then(
    () => waits.get(table) === all && waits.delete(table),
  )
  waits.set(table, all)
}

/** Keeps a table's manifest from changing, for a client that is slower than the changes come. */
export class Holds {
  readonly #peers?: Peers
  /** For each table: settles when the changes that were asked for so far are made or have failed. */
  readonly #underWay = new Map<string, Promise<unknown>>()
  /** For each table: settles when the holds that were asked for so far are over. */
  readonly #holds = new Map<string, Promise<unknown>>()

  constructor(peers?: Peers) {
    this.#peers = peers
    peers?.onHold((table, seconds) => this.#holdHere(table, seconds))
  }

  /** Resolves when the changes under way are made, and lets no other begin for this long. */
  hold(table: string, seconds: number): Promise<void> {
    this.#peers?.askToHold(table, seconds)
    return this.#holdHere(table, seconds)
  }

  /** It waits only for holds that came before it, so no client can put it off for ever. */
  change<T>(table: string, make: () => Promise<T>): Promise<T> {
    const made = Promise.resolve(this.#holds.get(table)).then(make)
    waitAlsoFor(this.#underWay, table, made)
    return made
  }

  async #holdHere(table: string, seconds: number): Promise<void> {
    const started = this.#underWay.get(table) ?? Promise.resolve()
    const over = started.then(() => sleep(seconds * 1000, undefined, { ref: false }))
    waitAlsoFor(this.#holds, table, over)
    await started
  }
}
