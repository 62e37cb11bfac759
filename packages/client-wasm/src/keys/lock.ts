import { BlindKvError } from '@blindkv/shared'
import { timerLength } from '../cancellation.ts'
import type { KeyStore } from './key-store.ts'

/** Who must take turns, and how long one waits for another. */
export interface Sharing {
  readonly store: KeyStore
  /** Locks that other tabs share, if they share the store. */
  readonly locks?: LockManager
  readonly patience: number
}

/** The last holder in line for each store's locks, for clients in one thread. */
const queues = new WeakMap<KeyStore, Map<string, Promise<unknown>>>()

/** Keeps apart the calls, clients and tabs that share a store. */
export class Lock {
  readonly #name: string
  readonly #sharing: Sharing
  readonly #queue: Map<string, Promise<unknown>>

  constructor(name: string, sharing: Sharing) {
    this.#name = name
    this.#sharing = sharing
    this.#queue = queues.get(sharing.store) ?? new Map()
    queues.set(sharing.store, this.#queue)
  }

  hold<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const result = this.released().then(() => {
      signal?.throwIfAborted()
      return this.#acrossTabs(work, signal)
    })
    this.#queue.set(this.#name, Promise.allSettled([result]))
    return result
  }

  /** Resolves when all in this thread who are now in line have had their turn. */
  released(): Promise<unknown> {
    return Promise.resolve(this.#queue.get(this.#name))
  }

  async #acrossTabs<Result>(work: () => Promise<Result>, outer?: AbortSignal): Promise<Result> {
    const { locks, patience } = this.#sharing
    if (!locks) return work()
    // A tab can be frozen while it holds a lock.
    const late = AbortSignal.timeout(timerLength(patience))
    const signal = outer ? AbortSignal.any([outer, late]) : late
    let wasGranted = false
    try {
      return await locks.request(this.#name, { signal }, () => {
        wasGranted = true
        return work()
      })
    } catch (error) {
      if (wasGranted || outer?.aborted) throw error
      if (late.aborted) {
        throw new BlindKvError('TIMEOUT', `another tab has held the keys for ${patience} ms`)
      }
      // A browser that refuses storage refuses locks too, and then tabs share nothing.
      return work()
    }
  }
}
