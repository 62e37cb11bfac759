import { createStore, del, get, set } from 'idb-keyval'

/**
 * Where secret keys wait between visits. A `Map` is one. Whoever can read a store can decrypt
 * recorded lookups that were made with its keys.
 */
export interface KeyStore {
  get(name: string): string | null | undefined | Promise<string | null | undefined>
  set(name: string, value: string): unknown
  delete(name: string): unknown
}

const database = createStore('blindkv', 'keys')

/** Stands in while the browser refuses storage, as it may in a sandboxed frame or on a full disk. */
const unsaved = new Map<string, string>()

export const indexedDbStore: KeyStore & { open(): void } = {
  /** The first read opens the database, which takes tens of milliseconds. This makes it early. */
  open() {
    this.get('')
  },

  async get(name) {
    try {
      return unsaved.get(name) ?? (await get<string>(name, database))
    } catch {
      return undefined
    }
  },

  async set(name, value) {
    try {
      await set(name, value, database)
      unsaved.delete(name)
    } catch {
      unsaved.set(name, value)
    }
  },

  async delete(name) {
    unsaved.delete(name)
    if (await this.get(name)) await del(name, database)
  },
}
