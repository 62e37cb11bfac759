import { setImmediate as nextTurn } from 'node:timers/promises'
import { Mutex } from 'async-mutex'
import { decodeRows, latin1, type Row } from '../rows/chunk.ts'
import { openDatabase, storageError } from './database.ts'
import { Digest } from './digest.ts'
import { TableReader } from './reader.ts'
import {
  type Change,
  digestChange,
  infoChange,
  lengthChange,
  rowKey,
  rowValue,
  stateKey,
} from './records.ts'
import type { Batch, TableInfo, TableLocation } from './types.ts'

/** Reading a row's old value may wait for the disk, so the event loop gets a turn this often. */
const ROWS_PER_TURN = 256

/** Reads see every write that has resolved. */
export class LiveTable extends TableReader {
  readonly name: string
  readonly #turn = new Mutex()
  #histogram: Map<number, number> | undefined

  constructor(name: string, location: TableLocation) {
    super(location, openDatabase(location))
    this.name = name
  }

  /** Resolves once the batch is on disk. Batches apply in the order of the calls. */
  write(batch: Batch): Promise<TableInfo> {
    return this.#turn.runExclusive(() => this.#apply(batch))
  }

  /** Brings a table of format 1 up to date. `digest` is of its records as they are. */
  upgrade(info: TableInfo, digest: number): Promise<TableInfo> {
    this.info = info
    this.digest = digest
    return this.write({})
  }

  /** Closes once earlier writes are done. `last` runs first, with no write beside it. */
  retire(last?: () => Promise<void>): Promise<void> {
    return this.#turn.runExclusive(async () => {
      await last?.()
      await this.close()
    })
  }

  async #apply(batch: Batch): Promise<TableInfo> {
    this.#histogram ??= new Map(this.lengths() as [number, number][])
    const histogram = this.#histogram
    const counts = new Map<number, number>()
    let { rows, valueBytes } = this.info
    const count = (value: Uint8Array | undefined, step: number): void => {
      if (!value) return
      const { length } = value
      counts.set(length, (counts.get(length) ?? histogram.get(length) ?? 0) + step)
      rows += step
      valueBytes += step * length
    }

    const changes: Change[] = []
    const digest = new Digest(this.digest)
    const change = ([key, value]: Change): void => {
      digest.replace(key, this.view(key), value)
      changes.push([key, value])
    }
    for (const { key, value } of lastForEachKey(batch.rows)) {
      count(this.get(key), -1)
      count(value, 1)
      change([rowKey(key), value && rowValue(key, value)])
      if (changes.length % ROWS_PER_TURN === 0) await nextTurn()
    }
    for (const [name, value] of batch.state ?? []) change([stateKey(name), value])
    for (const [length, total] of counts) change(lengthChange(length, total))
    const version = batch.version ?? this.info.version + (batch.rows ? 1 : 0)
    const layouts = batch.layouts ?? this.info.layouts
    const changedAt = batch.rows || batch.version ? Date.now() : this.info.changedAt
    const info = { ...this.info, version, changedAt, rows, valueBytes, layouts }
    change(infoChange(info))

    await this.#commit([...changes, digestChange(digest.sum)])
    this.digest = digest.sum
    for (const [length, total] of counts) histogram.set(length, total)
    this.info = info
    return info
  }

  /** One transaction, which LMDB's own thread writes and syncs. */
  async #commit(changes: readonly Change[]): Promise<void> {
    const { database } = this
    try {
      await database.batch(() => {
        for (const [key, value] of changes) {
          if (value) database.put(key, value)
          else database.remove(key)
        }
      })
    } catch (error) {
      // lmdb gives the cause of a failed commit as a second promise.
      const { commitError } = error as { commitError?: Promise<never> }
      throw storageError((await commitError?.catch((cause: unknown) => cause)) ?? error)
    }
  }
}

function lastForEachKey(chunk: Uint8Array = new Uint8Array()): Iterable<Row> {
  const rows = new Map<string, Row>()
  for (const row of decodeRows(chunk)) rows.set(latin1(row.key), row)
  return rows.values()
}
