import { createStore, del, get, set, type UseStore } from 'idb-keyval'

/**
 * Where secret keys wait between visits. A `Map` is one. Whoever can read a store can decrypt
 * recorded lookups that were made with its keys.
 */
export interface KeyStore {
  get(name: string): string | null | undefined | Promise<string | null | undefined>
  set(name: string, value: string): unknown
  delete(name: string): unknown
}

export interface DatabaseStore extends KeyStore {
  /** The first read opens the database, which takes tens of milliseconds. This makes it early. */
  open(): void
  /** Lets go of the database. Any later use, by any client, opens it again. */
  close(): Promise<void>
}

let opened: UseStore | undefined

const database: UseStore = (mode, action) => {
  opened ??= createStore('blindkv', 'keys')
  return opened(mode, (store) => {
    // An open connection would hold up an app that deletes the database.
    store.transaction.db.onversionchange = indexedDbStore.close
    return action(store)
  })
}

/** Stands in while the browser refuses storage, as it may in a sandboxed frame or on a full disk. */
const unsaved = new Map<string, string>()

export const indexedDbStore: DatabaseStore = {
  open() {
    this.get('')
  },

  async close() {
    const closing = opened
    opened = undefined
    try {
      await closing?.('readonly', ({ transaction }) => transaction.db.close())
    } catch {
      // It never opened, or the browser has closed it.
    }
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
