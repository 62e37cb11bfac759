import type { Layout } from '@blindkv/shared'
import type { Snapshot, TableLocation, TableSettings } from '../../disk/types.ts'
import type { RowChunk } from '../../rows/chunk.ts'
import type { ReplaceOptions } from '../../tables/replacement.ts'
import type { TableSummary } from '../../tables/service.ts'

export interface TargetFlags {
  readonly data: string
  readonly url?: string
}

export type ListedTable = Pick<TableSummary, keyof TableSettings | 'name' | 'rows' | 'version'>

export interface LookupCost {
  readonly layout: Layout
  readonly memoryBytes: number
  readonly lookupMilliseconds: number
}

/** Passes on a staged table's rows, and shows how far it has come. */
export type Tracker = (label: string, snapshot: Snapshot) => Iterable<RowChunk>

/** A whole-table replacement that changes nothing until `commit`. */
export interface Replacement {
  readonly settings: TableSettings
  readonly tableExists: boolean
  /** Where the file's rows are to be staged. */
  readonly location: TableLocation
  commit(track: Tracker): Promise<LookupCost>
  close(): Promise<void>
}

/** Where tables live: a data folder, or a running server. */
export interface Target {
  /** The sound ones. */
  tables(onDamage?: (message: string) => void): Promise<ListedTable[]>
  export(name: string): AsyncIterable<RowChunk>
  drop(name: string): Promise<void>
  beginReplacement(name: string, options: ReplaceOptions): Promise<Replacement>
}
