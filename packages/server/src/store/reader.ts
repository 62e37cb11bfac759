import { BlindKvError } from '@blindkv/shared'
import type { Transaction } from 'lmdb'
import type { Database } from './database.ts'
import { INFO_KEY, KIND, readLength, readRow, rowKey, stateKey } from './records.ts'
import { bufferOf } from './row-chunk.ts'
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
    const records = this.range(Uint8Array.of(KIND.length), Uint8Array.of(KIND.length + 1))
    return Array.from(records, ({ key, value }) => readLength(key, value))
  }

  get(key: Uint8Array): Uint8Array | undefined {
    const storedKey = rowKey(key)
    const stored = this.#record(storedKey)
    return stored && readRow(storedKey, stored).value
  }

  getState(name: string): Uint8Array | undefined {
    return this.#record(stateKey(name))
  }

  *listState(prefix: string): Generator<readonly [string, Uint8Array]> {
    const start = stateKey(prefix)
    // No UTF-8 text holds the byte 0xff.
    for (const { key, value } of this.range(start, Buffer.concat([start, Uint8Array.of(0xff)]))) {
      yield [bufferOf(key).toString('utf8', 1), Buffer.from(value)]
    }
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

  protected range(
    start: Uint8Array,
    end: Uint8Array,
  ): Iterable<{ key: Uint8Array; value: Uint8Array }> {
    return this.database.getRange({ start, end, transaction: this.#transaction })
  }

  #record(key: Uint8Array): Buffer | undefined {
    const view = this.database.get(key, { transaction: this.#transaction })
    return view && Buffer.from(view)
  }
}
