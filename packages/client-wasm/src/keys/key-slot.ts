import { BlindKvError } from '@blindkv/shared'
import * as v from 'valibot'
import type { KeyStore } from './key-store.ts'

export const keyIdSchema = v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/))

const recordSchema = v.object({
  /** Changes with the presets, so that keys made for other parameters are never used. */
  format: v.literal(2),
  secret: v.string(),
  keyId: keyIdSchema,
  /** Milliseconds since 1970. */
  createdAt: v.number(),
  lookups: v.number(),
  badReplies: v.number(),
})

const storedSchema = v.pipe(v.string(), v.parseJson(), recordSchema)

/** A secret key whose evaluation keys the server has taken. */
export type KeyRecord = v.InferOutput<typeof recordSchema>

/** The last holder in line for each store's slots, for clients in one thread. */
const queues = new WeakMap<KeyStore, Map<string, Promise<unknown>>>()

/** The place in a store for the keys of one server and preset. */
export class KeySlot {
  readonly #store: KeyStore
  readonly #name: string
  readonly #locks?: LockManager

  constructor(store: KeyStore, name: string, locks?: LockManager) {
    this.#store = store
    this.#name = name
    this.#locks = locks
  }

  /** A record that cannot be read counts as none: keys can always be made again. */
  async read(): Promise<KeyRecord | undefined> {
    const result = v.safeParse(storedSchema, await this.#use((store) => store.get(this.#name)))
    return result.success ? result.output : undefined
  }

  async write(record: KeyRecord): Promise<void> {
    await this.#use((store) => store.set(this.#name, JSON.stringify(record)))
  }

  async clear(): Promise<void> {
    await this.#use((store) => store.delete(this.#name))
  }

  /** Runs work while no other call, client or tab uses the slot. */
  exclusively<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const queue = queues.get(this.#store) ?? new Map<string, Promise<unknown>>()
    queues.set(this.#store, queue)
    const result = Promise.resolve(queue.get(this.#name)).then(() => {
      signal?.throwIfAborted()
      return this.#acrossTabs(work, signal)
    })
    queue.set(this.#name, Promise.allSettled([result]))
    return result
  }

  async #acrossTabs<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    if (!this.#locks) return work()
    let wasGranted = false
    try {
      return await this.#locks.request(this.#name, { signal }, () => {
        wasGranted = true
        return work()
      })
    } catch (error) {
      if (wasGranted || signal?.aborted) throw error
      // A browser that refuses storage refuses locks too, and then tabs share nothing.
      return work()
    }
  }

  async #use<Result>(action: (store: KeyStore) => Result): Promise<Awaited<Result>> {
    try {
      return await action(this.#store)
    } catch (cause) {
      throw new BlindKvError('KEY_STORE_FAILED', `the key store failed: ${cause}`, { cause })
    }
  }
}
