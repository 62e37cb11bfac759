import { BlindKvError, type Manifest } from '@blindkv/shared'
import type { RowChunk } from '../native/addon-types.ts'
import type { Pool } from '../pool/pool.ts'
import type { AccessMode } from '../store/types.ts'

/** All that access control remembers of a table, as one JSON value. */
export interface AccessState {
  readonly mode: 'public'
}

/** Turns a whole table's stored rows into the engine's rows. */
export interface BuildEncoder {
  encode(rows: RowChunk): Promise<RowChunk>
  finish(): AsyncIterable<RowChunk> | Iterable<RowChunk>
  close(): void
}

/** How one build of a table presents its stored rows to the engine. */
export interface Edition {
  readonly access: Manifest['access']
  /** Writes are stored, but lookups see them only in the next build. */
  readonly frozen: boolean
  /** The engine's value lengths, from the stored ones. */
  lengths(stored: number[][]): number[][]
  /** Uploaded rows to stored rows. */
  admit(rows: RowChunk): Promise<RowChunk>
  beginBuild(place: { shard: number; shards: number }): Promise<BuildEncoder>
  /** Stored rows to the engine's rows, for a live write. */
  encode(rows: RowChunk): Promise<RowChunk>
  /** Stored rows to exported rows. */
  reveal(rows: RowChunk): Promise<RowChunk>
}

export function accessStateFor(mode: AccessMode, _previous?: AccessState): AccessState {
  if (mode !== 'public') throw new BlindKvError('BAD_REQUEST', `unknown access mode ${mode}`)
  return { mode }
}

/** The state for a new build, whose rows may differ from the last one's. */
export function nextAccessState(state: AccessState, _storedLengths: number[][]): AccessState {
  return state
}

export function openEdition(state: AccessState, _pool: Pool): Edition {
  const unchanged = async (rows: RowChunk): Promise<RowChunk> => rows
  return {
    access: { mode: state.mode },
    frozen: false,
    lengths: (stored) => stored,
    admit: unchanged,
    beginBuild: async () => ({ encode: unchanged, finish: () => [], close() {} }),
    encode: unchanged,
    reveal: unchanged,
  }
}
