import type { Layout } from '@blindkv/shared'
import type { ScoresMatrix } from '../engines/scores.ts'
import type { Row, RowChunk } from '../rows/chunk.ts'
import type { Chunks } from '../rows/streams.ts'

/** A part that is made from all of a table's rows, at each build. */
export interface DerivedPart {
  readonly engine: Layout['engine']
  /** Of a matrix of scores. The other engines plan their own. */
  readonly dimensions?: ScoresMatrix['dimensions']
  /** Puts, with distinct keys. */
  readonly chunks: readonly RowChunk[]
}

export interface Derived {
  /** Beside `rows`, by name. */
  readonly parts: Readonly<Record<string, DerivedPart>>
  /** What every client downloads to ask those. */
  readonly dictionary?: Uint8Array
}

/** What a kind of table does on the server. */
export interface KindRules<Settings> {
  /** The rule that a row breaks, if any. It quotes no row, which may be a password in the clear. */
  ruleBrokenBy?(row: Required<Row>, kind: Settings, ignoreCase: boolean): string | undefined
  derive?(rows: Chunks, kind: Settings): Promise<Derived>
}
