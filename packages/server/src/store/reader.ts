import { BlindKvError } from '@blindkv/shared'
import type { Transaction } from 'lmdb'
import type { Database } from './database.ts'
import { INFO_KEY, KIND, readLength, readLongRow, rowKey, stateKey } from './records.ts'
import type { TableInfo, TableLocation, TableReader } from './types.ts'

/** Reads the newest version of a table or, given a transaction, the version that it holds. */
export class Reader implements TableReader {
  readonly location: TableLocation
  info: TableInfo
  readonly #database: Database
  readonly #transaction: Transaction | undefined
  #closed = false

  constructor(location: TableLocation, database: Database, transaction?: Transaction) {
    this.location = location
    this.#database = database
    this.#transaction = transaction
    const info = this.#record(INFO_KEY)
    if (!info) throw new BlindKvError('BAD_DATA_FOLDER', `${location} holds no finished table`)
    this.info = JSON.parse(info.toString())
  }

  lengths(): number[][] {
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

  #record(key: Uint8Array): Buffer | undefined {
    const view = this.database.get(key, { transaction: this.#transaction })
    return view && Buffer.from(view)
  }
}
