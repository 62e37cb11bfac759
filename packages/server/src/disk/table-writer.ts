import { mkdirSync, statfsSync } from 'node:fs'
import type { TableSettings } from '@blindkv/shared'
import { BlindKvError, settingsAmong } from '@blindkv/shared'
import { ABORT } from 'lmdb'
import type { RowChunk } from '../rows/chunk.ts'
import { bufferOf, decodeRows } from '../rows/chunk.ts'
import { checkRowSize } from '../rows/limits.ts'
import { type Database, diskFull, openDatabase, storageError } from './database.ts'
import { Digest } from './digest.ts'
import { dataFile, OWNER_ONLY, settingsFile, syncPath, writeJson } from './folder.ts'
import {
  type Change,
  digestChange,
  infoChange,
  KIND,
  lengthChange,
  readLongRow,
  rowKey,
  rowValue,
} from './records.ts'
import type { TableInfo, TableLocation } from './types.ts'

/** LMDB maps its lock file, and touching a mapped page that the disk cannot hold kills a process. */
const ROOM_TO_OPEN = 2 ** 18
/** LMDB keeps a transaction's pages in memory, up to 512 MiB of them. */
const APPENDED_BYTES_PER_COMMIT = 32 * 2 ** 20
const APPEND = { append: true }
const IF_NEW = { noOverwrite: true }

/** Fills a staged table on one thread. Rows out of order share a transaction, so that no page is written twice. */
export class TableWriter {
  readonly #location: TableLocation
  readonly #settings: TableSettings
  readonly #database: Database
  readonly #histogram = new Map<number, number>()
  readonly #digest = new Digest()
  #transaction: Promise<unknown>
  #endTransaction: ((outcome: unknown) => void) | undefined
  /** While keys come in order they are appended, which is faster and fills each page. */
  #sorted = true
  #uncommittedBytes = 0

  constructor(location: TableLocation, settings: TableSettings) {
    this.#location = location
    this.#settings = settings
    this.#database = openDatabase(location, { noSync: true })
    this.#transaction = this.#begin()
  }

  /** Never changes a key's value. */
  add(key: Uint8Array, value: Uint8Array): 'added' | 'repeated' | 'conflict' {
    checkRowSize(key.length, value.length)
    const storedKey = rowKey(key)
    const stored = rowValue(key, value)
    this.#sorted &&= this.#put(storedKey, stored, APPEND)
    if (!this.#sorted && !this.#put(storedKey, stored, IF_NEW)) {
      const first = this.#database.get(storedKey) as Uint8Array
      return bufferOf(first).equals(stored) ? 'repeated' : 'conflict'
    }
    this.#countLength(value.length, 1)
    this.#uncommittedBytes += key.length + value.length
    return 'added'
  }

  update(key: Uint8Array, change: (value: Uint8Array) => Uint8Array): void {
    const storedKey = rowKey(key)
    const stored = Buffer.from(this.#database.get(storedKey) as Uint8Array)
    const before = storedKey[0] === KIND.longRow ? readLongRow(stored).value : stored
    const after = change(before)
    checkRowSize(key.length, after.length)
    this.#put(storedKey, rowValue(key, after), {})
    this.#digest.replace(storedKey, stored, undefined)
    this.#countLength(before.length, -1)
    this.#countLength(after.length, 1)
  }

  addChunk(rows: RowChunk): void {
    for (const { key, value } of decodeRows(rows)) {
      if (!value) throw new BlindKvError('BAD_ROWS', 'a whole table cannot hold a delete')
      if (this.add(key, value) !== 'conflict') continue
      const shown = JSON.stringify(bufferOf(key).toString('utf8', 0, 80))
      throw new BlindKvError('DUPLICATE_KEY', `the key ${shown} has two different values`)
    }
  }

  /** Frees the memory of appended rows now and then. No row may be added until it has resolved. */
  async spill(): Promise<void> {
    if (!this.#sorted || this.#uncommittedBytes < APPENDED_BYTES_PER_COMMIT) return
    this.#uncommittedBytes = 0
    this.#endTransaction?.(undefined)
    try {
      await this.#transaction
    } catch (error) {
      throw storageError(error)
    } finally {
      // After a failure too, so that `abandon` has a transaction to end.
      this.#transaction = this.#begin()
    }
  }

  /** Puts everything on disk and closes. The table can then be read, or installed. */
  async finish(): Promise<TableInfo> {
    let rows = 0
    let valueBytes = 0
    for (const [length, count] of this.#histogram) {
      rows += count
      valueBytes += length * count
      this.#record(lengthChange(length, count))
    }
    const settings = settingsAmong(this.#settings)
    const info = { ...settings, version: 1, rows, valueBytes }
    this.#record(infoChange(info))
    this.#record(digestChange(this.#digest.sum))
    try {
      await this.#close(undefined)
      await syncPath(dataFile(this.#location))
      await writeJson(settingsFile(this.#location), settings)
    } catch (error) {
      throw storageError(error)
    }
    return info
  }

  /** Does nothing after `finish`. */
  abandon(): Promise<void> {
    return this.#close(ABORT)
  }

  #begin(): Promise<unknown> {
    return this.#database.transactionSync(
      () =>
        new Promise((resolve) => {
          this.#endTransaction = resolve
        }),
    )
  }

  async #close(outcome: unknown): Promise<void> {
    if (!this.#endTransaction) return
    this.#endTransaction(outcome)
    this.#endTransaction = undefined
    await this.#transaction.finally(() => this.#database.close())
  }

  #countLength(length: number, step: number): void {
    this.#histogram.set(length, (this.#histogram.get(length) ?? 0) + step)
  }

  #record([key, value]: Change): void {
    if (value) this.#put(key, value, {})
  }

  #put(key: Uint8Array, value: Uint8Array, condition: object): boolean {
    try {
      // lmdb's types omit the result, which says whether the condition held.
      const stored = this.#database.putSync(key, value, condition) as unknown as boolean
      if (stored) this.#digest.replace(key, undefined, value)
      return stored
    } catch (error) {
      throw storageError(error)
    }
  }
}

/** Starts a table at a location from `Store.stage`. Call `finish` or `abandon` on this thread. */
export function createTableWriter(location: TableLocation, settings: TableSettings): TableWriter {
  try {
    mkdirSync(location, { mode: OWNER_ONLY })
    const { bavail, bsize } = statfsSync(location)
    if (bavail * bsize < ROOM_TO_OPEN) throw diskFull()
    return new TableWriter(location, settings)
  } catch (error) {
    throw storageError(error)
  }
}
