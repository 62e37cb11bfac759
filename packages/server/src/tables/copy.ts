// A table as it is stored, on its way out of a folder or a cluster, or back into one.
import { BlindKvError, type TableSettings } from '@blindkv/shared'
import { encodingFor } from '../access/encoding.ts'
import { type AccessState, storedAccessState } from '../access/state.ts'
import type { Runner } from '../addon/pool.ts'
import { openSnapshot } from '../disk/snapshot.ts'
import type { TableLocation } from '../disk/types.ts'
import type { RowChunk } from '../rows/chunk.ts'
import { type Chunks, mapChunks } from '../rows/streams.ts'
import { type Destination, installRows, type Predecessor } from './destination.ts'

/** Settings, secrets and stored rows, all of one moment. */
export interface TableCopy {
  readonly name: string
  /** In ISO 8601. */
  readonly takenAt: string
  readonly settings: TableSettings
  readonly state: AccessState
  /** Can be read once. */
  readonly chunks: Chunks
}

/** Stays as it is until it is disposed of, whatever happens to the table. */
export type OpenCopy = TableCopy & AsyncDisposable

/** A table of format 1 does not store all its settings, so they are given. */
export function copyFromDisk(
  name: string,
  location: TableLocation,
  settings: TableSettings,
): OpenCopy {
  const snapshot = openSnapshot(location)
  return {
    name,
    takenAt: new Date().toISOString(),
    settings,
    state: storedAccessState(snapshot),
    chunks: snapshot.chunks(),
    [Symbol.asyncDispose]: () => snapshot.close(),
  }
}

/** One version of a table's rows, as they were given. */
export async function* exportRows(
  open: () => Promise<OpenCopy>,
  runner: Runner,
): AsyncGenerator<RowChunk> {
  await using copy = await open()
  yield* mapChunks(copy.chunks, encodingFor(copy.state, runner).reveal)
}

export function wouldReplace(names: readonly string[]): BlindKvError {
  const message = `this would replace ${names.join(', ')}, and all that changed there since the backup. If you mean that, add --force`
  return new BlindKvError('NEEDS_FORCE', message)
}

/**
 * Rows, settings and secrets go in with one swap. The rows are not admitted again: what a table
 * held must come back as it was, even if this release would not take it as new.
 */
export function restoreCopy<Result>(
  destination: Destination<Result>,
  { name, settings, state, chunks }: TableCopy,
  force: boolean,
): Promise<Result> {
  function stateAfter(current?: Predecessor): AccessState {
    if (current && !force) throw wouldReplace([name])
    if (state.mode !== 'grants' || current?.state.mode !== 'grants') return state
    // A grant opens no epoch before its first, so the count must not go back.
    return { ...state, epoch: Math.max(state.epoch, current.state.epoch) }
  }
  return installRows(destination, { name, settings, stateAfter }, chunks)
}
