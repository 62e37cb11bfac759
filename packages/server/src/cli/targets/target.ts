import type { Kind, Manifest, TableSettings } from '@blindkv/shared'
import type { Snapshot } from '../../disk/snapshot.ts'
import type { TableLocation } from '../../disk/types.ts'
import type { RowChunk } from '../../rows/chunk.ts'
import type { TableCost } from '../../tables/blueprint.ts'
import type { OpenCopy, TableCopy } from '../../tables/copy.ts'
import type { TableSummary } from '../../tables/service.ts'
import type { ServerFlags } from '../options.ts'

export interface TargetFlags extends Partial<ServerFlags> {
  readonly data: string
}

export type ListedTable = Pick<TableSummary, keyof TableSettings | 'name' | 'rows' | 'version'>

/** Passes on a staged table's rows, and shows how far it has come. */
export type Tracker = (label: string, snapshot: Snapshot) => Iterable<RowChunk>

export interface Imported extends TableCost {
  /** Of a table with an index, unless the server's app lets this caller write and not read. */
  readonly manifest?: Manifest
}

/** A whole-table replacement that changes nothing until `commit`. */
export interface Import {
  readonly settings: TableSettings
  readonly tableExists: boolean
  /** Where the file's rows are to be staged. */
  readonly location: TableLocation
  /** `kind` takes the place of the one in `settings`, since an index is settled by its rows. */
  commit(track: Tracker, kind?: Kind): Promise<Imported>
  close(): Promise<void>
}

/** Owns a data folder until it is disposed of. */
export interface Restoration extends AsyncDisposable {
  /** Resolves to the number of rows. */
  restore(copy: TableCopy, force: boolean): Promise<number>
}

/** Where tables live: a data folder, or a running server. */
export interface Target {
  /** The sound ones. */
  tables(onDamage?: (message: string) => void): Promise<ListedTable[]>
  /** The damaged ones too. */
  tableNames(): Promise<string[]>
  copy(name: string): Promise<OpenCopy>
  export(name: string): AsyncIterable<RowChunk>
  drop(name: string): Promise<void>
  beginImport(name: string, options: Partial<TableSettings>): Promise<Import>
  beginRestore(): Promise<Restoration>
}
