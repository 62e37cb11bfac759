import { BlindKvError } from '@blindkv/shared'
import * as v from 'valibot'
import { withDeadline } from '../cancellation.ts'
import type { KeyStore } from './key-store.ts'
import { Lock, type Sharing } from './lock.ts'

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

/** The place in a store for the keys of one server and preset. */
export class KeySlot {
  readonly #name: string
  readonly #sharing: Sharing
  readonly #lock: Lock

  constructor(name: string, sharing: Sharing) {
    this.#name = name
    this.#sharing = sharing
    this.#lock = new Lock(name, sharing)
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

  /** Runs work while no other call, client or tab uses the slot. It must not wait on the network. */
  exclusively<Result>(work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    return this.#lock.hold(work, signal)
  }

  /** Resolves when the work that this thread has begun on the slot is done. */
  async idle(): Promise<void> {
    await this.#lock.released()
  }

  async #use<Result>(action: (store: KeyStore) => Result): Promise<Result> {
    const { store, patience } = this.#sharing
    try {
      return await withDeadline('it', patience, [], async () => action(store))
    } catch (cause) {
      throw new BlindKvError(
        'KEY_STORE_FAILED',
        `the key store failed: ${Object(cause).message ?? cause}`,
        { cause },
      )
    }
  }
}
