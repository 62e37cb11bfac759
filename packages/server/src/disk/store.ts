import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { type FileHandle, readdir, rename } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import type { TableSettings } from '@blindkv/shared'
import { BlindKvError, settingsAmong } from '@blindkv/shared'
import { Mutex } from 'async-mutex'
import { checkTableName } from '../rows/limits.ts'
import { storageError } from './database.ts'
import {
  checkFormat,
  claimFolder,
  listEntries,
  newestEntries,
  readSettings,
  remove,
  STAGING,
  settingsFile,
  syncPath,
  TABLES,
  tableLocation,
  writeJson,
} from './folder.ts'
import { inspect } from './inspection.ts'
import { LiveTable } from './live-table.ts'
import type { Batch, TableLocation } from './types.ts'

export function unknownTable(name: string): BlindKvError {
  return new BlindKvError('UNKNOWN_TABLE', `there is no table named ${JSON.stringify(name)}`)
}

/** A data folder. Each table is a folder of its own, so replacing or dropping one is a rename. */
export class Store {
  readonly directory: string
  /** They can only be replaced or dropped. Their settings may be lost too. */
  readonly damaged = new Map<string, { error: BlindKvError; settings?: TableSettings }>()
  readonly #lock: FileHandle
  #locations = new Map<string, TableLocation>()
  readonly #tables = new Map<string, LiveTable>()
  readonly #turn = new Mutex()
  #generation = 0

  constructor(directory: string, lock: FileHandle) {
    this.directory = directory
    this.#lock = lock
  }

  /** Finds the tables, and deletes what an interrupted import, replacement or drop left. */
  async recover(): Promise<void> {
    const staging = join(this.directory, STAGING)
    for (const file of await readdir(staging)) await remove(join(staging, file))
    const entries = await listEntries(this.directory)
    this.#locations = newestEntries(entries)
    for (const { name, generation, location } of entries) {
      this.#generation = generation
      if (this.#locations.get(name) !== location) await remove(location)
    }
  }

  /** Checks these tables, or all, and opens the sound ones. */
  async load(names?: readonly string[]): Promise<void> {
    const wanted = [...this.#locations].filter(([name]) => names?.includes(name) ?? true)
    const findings = await inspect(
      wanted.map(([, location]) => location),
      'whole',
    )
    for (const [index, [name, location]] of wanted.entries()) {
      const finding = findings[index]
      if (finding instanceof Error) {
        this.damaged.set(name, { error: finding, settings: await readSettings(location) })
        continue
      }
      const table = new LiveTable(name, location)
      this.#tables.set(name, table)
      if (table.digest === undefined) await table.upgrade(finding.info, finding.digest as number)
      const file = settingsFile(location)
      if (!existsSync(file)) await writeJson(file, settingsAmong(table.info))
    }
  }

  tables(): LiveTable[] {
    return [...this.#tables.values()].sort((a, b) => (a.name < b.name ? -1 : 1))
  }

  table(name: string): LiveTable | undefined {
    return this.#tables.get(name)
  }

  /** A place for `createTableWriter`. Unless installed, it is gone after a restart. */
  stage(): TableLocation {
    return join(this.directory, STAGING, randomUUID())
  }

  /** Swaps a staged table in, atomically and durably. Snapshots of the old one stay readable. */
  async install(name: string, staged: TableLocation, batch: Batch = {}): Promise<LiveTable> {
    checkTableName(name)
    return this.#turn.runExclusive(async () => {
      const old = this.#tables.get(name)
      const oldLocation = this.#locations.get(name)
      const swap = async (): Promise<void> => {
        const draft = new LiveTable(name, staged)
        const version = batch.version ?? (old?.info.version ?? 0) + 1
        await draft.write({ ...batch, version }).finally(() => draft.close())
        await syncPath(staged)
        const location = tableLocation(this.directory, name, ++this.#generation)
        await this.#move(staged, location)
        this.#tables.set(name, new LiveTable(name, location))
        this.#locations.set(name, location)
        this.damaged.delete(name)
      }
      await (old ? old.retire(swap) : swap())
      if (oldLocation) await remove(oldLocation)
      return this.#tables.get(name) as LiveTable
    })
  }

  drop(name: string): Promise<void> {
    return this.#turn.runExclusive(async () => {
      const location = this.#locations.get(name)
      if (!location) throw unknownTable(name)
      const doomed = this.stage()
      const forget = async (): Promise<void> => {
        await this.#move(location, doomed)
        for (const byName of [this.#tables, this.#locations, this.damaged]) byName.delete(name)
      }
      await (this.#tables.get(name)?.retire(forget) ?? forget())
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
  const store = new Store(directory, lock)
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
