import type { Manifest, TableSettings } from '@blindkv/shared'
import type { RowChunk } from '../rows/chunk.ts'

export interface TableInfo extends TableSettings {
  /** Rises with each write and each replacement. */
  readonly version: number
  readonly rows: number
  readonly valueBytes: number
  /** When the version last rose, in milliseconds since 1970. Earlier releases did not record it. */
  readonly changedAt?: number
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
