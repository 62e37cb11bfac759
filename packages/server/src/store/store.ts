import { randomUUID } from 'node:crypto'
import { type FileHandle, readdir, rename, rm } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { BlindKvError } from '@blindkv/shared'
import { Mutex } from 'async-mutex'
import { storageError } from './database.ts'
import {
  checkFormat,
  claimFolder,
  listEntries,
  newestEntries,
  STAGING,
  syncPath,
  TABLES,
  tableLocation,
} from './folder.ts'
import { checkTableName } from './limits.ts'
import { LiveTable } from './live-table.ts'
import type { Batch, Store, Table, TableLocation } from './types.ts'

const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true })

export function unknownTable(name: string): BlindKvError {
  return new BlindKvError('UNKNOWN_TABLE', `there is no table named ${JSON.stringify(name)}`)
}

/** Each table is a folder of its own, so replacing or dropping one is a rename. */
class FolderStore implements Store {
  readonly directory: string
  readonly #lock: FileHandle
  readonly #tables = new Map<string, LiveTable>()
  readonly #turn = new Mutex()
  #generation = 0

  constructor(directory: string, lock: FileHandle) {
    this.directory = directory
    this.#lock = lock
  }

  /** Opens each table, and deletes what an interrupted import, replacement or drop left. */
  async recover(): Promise<void> {
    const staging = join(this.directory, STAGING)
    for (const file of await readdir(staging)) await remove(join(staging, file))
    const entries = await listEntries(this.directory)
    const newest = newestEntries(entries)
    for (const { name, generation, location } of entries) {
      this.#generation = generation
      if (newest.get(name) === location) this.#tables.set(name, new LiveTable(name, location))
      else await remove(location)
    }
  }

  tables(): Table[] {
    return [...this.#tables.values()].sort((a, b) => (a.name < b.name ? -1 : 1))
  }

  table(name: string): Table | undefined {
    return this.#tables.get(name)
  }

  stage(): TableLocation {
    return join(this.directory, STAGING, randomUUID())
  }

  async install(name: string, staged: TableLocation, batch: Batch = {}): Promise<Table> {
    checkTableName(name)
    return this.#turn.runExclusive(async () => {
      const old = this.#tables.get(name)
      const swap = async (): Promise<void> => {
        const draft = new LiveTable(name, staged)
        const version = batch.version ?? (old?.info.version ?? 0) + 1
        await draft.write({ ...batch, version }).finally(() => draft.close())
        await syncPath(staged)
        const location = tableLocation(this.directory, name, ++this.#generation)
        await this.#move(staged, location)
        this.#tables.set(name, new LiveTable(name, location))
      }
      await (old ? old.retire(swap) : swap())
      if (old) await remove(old.location)
      return this.#tables.get(name) as Table
    })
  }

  discard(staged: TableLocation): Promise<void> {
    return remove(staged)
  }

  drop(name: string): Promise<void> {
    return this.#turn.runExclusive(async () => {
      const table = this.#tables.get(name)
      if (!table) throw unknownTable(name)
      const doomed = this.stage()
      await table.retire(async () => {
        await this.#move(table.location, doomed)
        this.#tables.delete(name)
      })
      await remove(doomed)
    })
  }

  close(): Promise<void> {
    return this.#turn.runExclusive(async () => {
      for (const table of this.#tables.values()) await table.retire()
      await this.#lock.close()
    })
  }

  async #move(from: string, to: string): Promise<void> {
    await rename(from, to).catch((error: unknown) => Promise.reject(storageError(error)))
    await syncPath(join(this.directory, TABLES))
  }
}

/** Takes ownership of a data folder, and creates it if need be. */
export async function openStore(path: string): Promise<Store> {
  const directory = resolve(path)
  const lock = await claimFolder(directory).catch((error: NodeJS.ErrnoException) => {
    const coded = storageError(error)
    if (coded instanceof BlindKvError) throw coded
    throw new BlindKvError('BAD_DATA_FOLDER', `cannot use ${directory}: ${error.message}`)
  })
  const store = new FolderStore(directory, lock)
  try {
    await store.recover()
  } catch (error) {
    await store.close()
    throw error
  }
  return store
}

/** Each table's location, for `openSnapshot`. It works while a server owns the folder. */
export async function findTables(path: string): Promise<Map<string, TableLocation>> {
  const directory = resolve(path)
  await checkFormat(directory)
  return newestEntries(await listEntries(directory))
}
