import { existsSync } from 'node:fs'
import { BlindKvError } from '@blindkv/shared'
import type { Transaction } from 'lmdb'
import type { LengthHistogram } from '../rows/histogram.ts'
import type { Database } from './database.ts'
import { damaged } from './digest.ts'
import { settingsFile } from './folder.ts'
import { DIGEST_KEY, INFO_KEY, KIND, readLength, readLongRow, rowKey, stateKey } from './records.ts'
import type { TableInfo, TableLocation } from './types.ts'

/** Reads the newest version of a table or, given a transaction, the version that it holds. */
export class TableReader {
  readonly location: TableLocation
  info: TableInfo
  /** Undefined in a table of format 1. */
  digest: number | undefined
  readonly #database: Database
  readonly #transaction: Transaction | undefined
  #closed = false

  constructor(location: TableLocation, database: Database, transaction?: Transaction) {
    this.location = location
    this.#database = database
    this.#transaction = transaction
    const info = this.#record(INFO_KEY)
    if (!info) throw damaged(location, 'its first record is missing')
    this.info = JSON.parse(info.toString())
    this.digest = this.#record(DIGEST_KEY)?.readUInt32BE(0)
    if (this.digest === undefined && existsSync(settingsFile(location))) {
      throw damaged(location, 'its digest is missing')
    }
  }

  /** Needs no scan. */
  lengths(): LengthHistogram {
    return Array.from(this.range(KIND.length), ({ key, value }) => readLength(key, value))
  }

  get(key: Uint8Array): Uint8Array | undefined {
    const storedKey = rowKey(key)
    const stored = this.#record(storedKey)
    return stored && storedKey[0] === KIND.longRow ? readLongRow(stored).value : stored
  }

  getState(name: string): Uint8Array | undefined {
    return this.#record(stateKey(name))
  }

  async close(): Promise<void> {
    if (this.#closed) return
    this.#closed = true
    this.#transaction?.done()
    await this.#database.close()
  }

  protected get database(): Database {
    if (this.#closed) throw new BlindKvError('UNKNOWN_TABLE', 'the table was replaced or closed')
    return this.#database
  }

  protected range(kind: number): Iterable<{ key: Uint8Array; value: Uint8Array }> {
    const [start, end] = [Uint8Array.of(kind), Uint8Array.of(kind + 1)]
    return this.database.getRange({ start, end, transaction: this.#transaction })
  }

  /** A record's value, until the next read. */
  protected view(key: Uint8Array): Uint8Array | undefined {
    return this.database.get(key, { transaction: this.#transaction })
  }

  #record(key: Uint8Array): Buffer | undefined {
    const view = this.view(key)
    return view && Buffer.from(view)
  }
}
