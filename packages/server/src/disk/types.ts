import type { BlindKvError, Manifest, TableSettings } from '@blindkv/shared'
import type { RowChunk } from '../rows/chunk.ts'
import type { LengthHistogram } from '../rows/histogram.ts'

export interface TableInfo extends TableSettings {
  /** Rises with each write and each replacement. */
  readonly version: number
  readonly rows: number
  readonly valueBytes: number
  /** Saved so that clients' manifests outlive a restart. */
  readonly layouts?: Manifest['parts']
}

/** Names one table's files. It may be sent to a worker thread, for `openSnapshot`. */
export type TableLocation = string

/** Named records beside the rows, never exported. */
export type StateChanges = Iterable<readonly [name: string, value: Uint8Array]>

/** Everything in a batch is stored together, or not at all. */
export interface Batch {
  /** Puts and deletes, in order. Keys are already normalised. */
  readonly rows?: RowChunk
  readonly state?: StateChanges
  readonly layouts?: Manifest['parts']
  /** The version afterwards. By default one more if there are `rows`, else unchanged. */
  readonly version?: number
}

export interface TableReader {
  readonly location: TableLocation
  readonly info: TableInfo
  readonly digest: number | undefined
  /** `[value length, rows]` in rising order, as `planLayout` takes it. Needs no scan. */
  lengths(): LengthHistogram
  get(key: Uint8Array): Uint8Array | undefined
  getState(name: string): Uint8Array | undefined
}

/** One version of a table, whatever is written meanwhile. */
export interface Snapshot extends TableReader {
  /**
   * Every row once, in chunks of about a megabyte that the caller may keep or transfer.
   * Throws `TABLE_DAMAGED` in place of the last, unless they were the rows that were written.
   */
  chunks(): Iterable<RowChunk>
  /** Checks every record, and returns their digest. */
  verify(): number
  close(): Promise<void>
}

/** A live table. Reads see every write that has resolved. */
export interface Table extends TableReader {
  readonly name: string
  /** Resolves once the batch is on disk. Batches apply in the order of the calls. */
  write(batch: Batch): Promise<TableInfo>
}

export interface DamagedTable {
  readonly error: BlindKvError
  /** Undefined if they are lost too. */
  readonly settings?: TableSettings
}

/** What adding a row to a new table did. It never changes a key's value. */
export type AddResult = 'added' | 'repeated' | 'conflict'

/** Fills a staged table, synchronously, on any one thread. */
export interface TableWriter {
  add(key: Uint8Array, value: Uint8Array): AddResult
  /** Changes the value of a key that was added. */
  update(key: Uint8Array, change: (value: Uint8Array) => Uint8Array): void
  /** Throws `DUPLICATE_KEY` on a conflict, and `BAD_ROWS` on a delete or a cut-off row. */
  addChunk(rows: RowChunk): void
  /** Puts everything on disk and closes. The table can then be read, or installed. */
  finish(): Promise<TableInfo>
  /** Closes without finishing. Does nothing after `finish`. */
  abandon(): Promise<void>
}

/** A data folder, owned by one process at a time. */
export interface Store {
  readonly directory: string
  /** Checks these tables, or all, and opens the sound ones. Call it before reading any. */
  load(names?: readonly string[]): Promise<void>
  /** The open ones, by name. */
  tables(): Table[]
  table(name: string): Table | undefined
  /** By name. They can only be replaced or dropped. */
  readonly damaged: ReadonlyMap<string, DamagedTable>
  /** A place for `createTableWriter`. Unless installed, it is gone after a restart. */
  stage(): TableLocation
  /**
   * Makes a finished staged table the table of this name, atomically and durably. Its location
   * changes, and its version is one more than the old table's unless `batch` says otherwise.
   * Open snapshots of the old table stay readable; its `Table` throws `UNKNOWN_TABLE`.
   */
  install(name: string, staged: TableLocation, batch?: Batch): Promise<Table>
  /** Throws `UNKNOWN_TABLE` if there is none. */
  drop(name: string): Promise<void>
  close(): Promise<void>
}
