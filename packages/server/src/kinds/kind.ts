import type { Engine } from '@blindkv/shared'
import type { Row, RowChunk } from '../rows/chunk.ts'
import type { Chunks } from '../rows/streams.ts'

/** A part that is made from all of a table's rows, at each build. */
export interface DerivedPart {
  readonly engine: Engine
  /** Puts, with distinct keys. */
  readonly chunks: readonly RowChunk[]
}

/** What a kind of table does on the server. */
export interface KindRules<Settings> {
  /** The rule that a row breaks, if any. It quotes no row, which may be a password in the clear. */
  ruleBrokenBy?(row: Required<Row>, kind: Settings, ignoreCase: boolean): string | undefined
  /** The parts beside `rows`, by name. */
  derive?(rows: Chunks, kind: Settings): Promise<Record<string, DerivedPart>>
}
