import type { PresetName, TableSettings } from '@blindkv/shared'
import type { AccessState } from '../access/state.ts'
import type { Pool } from '../addon/pool.ts'
import type { Build } from '../lookups/answerer.ts'
import type { Scheduler } from '../lookups/scheduler.ts'
import type { RowChunk } from '../rows/chunk.ts'
import type { Chunks } from '../rows/streams.ts'
import type { TableCost } from './blueprint.ts'
import type { OpenCopy, TableCopy } from './copy.ts'

export interface TableSummary extends TableSettings, TableCost {
  readonly name: string
  readonly rows: number
  /** Rises with each write and each replacement. */
  readonly version: number
}

/** For metrics. What is not known is left out. */
export interface TableFigures {
  readonly name: string
  readonly rows?: number
  /** Of the last write or replacement, in milliseconds since 1970. */
  readonly changedAt?: number
}

export type AccessChange = (state: AccessState) => AccessState | Promise<AccessState>

/** Runs the step that changes a table's manifest, when its clients allow. */
export type Gate = <T>(swap: () => Promise<T>) => Promise<T>

/** The other coordinators of a cluster, each of which may change a manifest. */
export interface Peers {
  askToHold(table: string, seconds: number): void
  onHold(listener: (table: string, seconds: number) => void): void
}

/** All that the routes and the Node API need, from one machine or from a cluster. */
export interface Service {
  readonly pool: Pool
  readonly scheduler: Scheduler
  readonly peers?: Peers
  /** Settles when the tables are loaded. Only then may they be read or changed. */
  readonly loaded: Promise<void>
  /** Throws if a lookup could not be answered now. */
  checkReady(): Promise<void>
  /** Bytes in this process, by what they hold. */
  memoryUse(): Record<string, number>

  /** The table's present build. One that passes `suffices` may come from a cache instead. */
  build(table: string, suffices?: (cached: Build) => boolean): Promise<Build>
  registerKeys(preset: PresetName, upload: Uint8Array): Promise<string>

  tableNames(): Promise<string[]>
  /** Tables that are stored but cannot be served, and so are in no other list. */
  damagedNames(): string[]
  /** In a cluster this reads every table that has writes since its snapshot. */
  tables(): Promise<TableSummary[]>
  /** Cheap enough to ask for often. A cluster's counts of rows may lag. */
  figures(): Promise<TableFigures[]>
  /** Resolves to the new version, once it is durable and the next lookup will see it. */
  write(table: string, rows: RowChunk): Promise<number>
  /** Derives the table's other parts again, if it has any and they lack a write. Writes go on. */
  refresh(table: string, gate: Gate): Promise<void>
  /** Creates the table or replaces it whole. If it fails, the old table stays. */
  replace(table: string, options: Partial<TableSettings>, rows: Chunks): Promise<TableSummary>
  copy(table: string): Promise<OpenCopy>
  /** Like `replace`, but it keeps nothing of the old table, and replaces one only with `force`. */
  restore(copy: TableCopy, force: boolean): Promise<TableSummary>
  drop(table: string): Promise<void>

  accessState(table: string): Promise<AccessState>
  /** Builds the table anew. `change` may run twice. Resolves to the state that lookups now use. */
  rebuild(table: string, change: AccessChange): Promise<AccessState>

  close(): Promise<void>
}
