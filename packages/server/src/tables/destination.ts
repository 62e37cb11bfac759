// How stored rows become a whole table, for an import and for a restore.
import type { Engine } from '@blindkv/shared'
import type { AccessState } from '../access/state.ts'
import type { Runner } from '../addon/pool.ts'
import { remove } from '../disk/folder.ts'
import { withSnapshot } from '../disk/snapshot.ts'
import { stageTable } from '../disk/staging.ts'
import type { TableLocation } from '../disk/types.ts'
import type { RowChunk } from '../rows/chunk.ts'
import type { LengthHistogram } from '../rows/histogram.ts'
import { countLengths, sortedLengths } from '../rows/histogram.ts'
import type { Chunks } from '../rows/streams.ts'
import type { Source } from './blueprint.ts'

/** Staging takes memory too, so an upload is planned now and then, from this size on. */
const FIRST_CHECK_BYTES = 8 * 2 ** 20

/** What a replacement takes over from the table before it. */
export type Predecessor = Pick<Source, 'settings' | 'state'>

/** A table that is to be, without its rows. */
export interface Successor extends Pick<Source, 'name' | 'settings'> {
  /** The new table's state, given the old table at the moment when it is replaced. */
  stateAfter(current?: Predecessor): AccessState
}

/** Stored rows that wait to become a table. */
export interface Upload extends Successor, Omit<Source, 'state'> {
  readonly location: TableLocation
}

/** Where tables live: a server's folder, a cluster, or a folder that the CLI has opened. */
export interface Destination<Result> {
  readonly runner: Runner
  /** A place where nothing is yet. */
  stage(): TableLocation
  /** Throws if a table that begins with such rows cannot be held. */
  checkSize?(engine: Engine, lengths: LengthHistogram): Promise<void>
  /** Plans, builds and swaps. If it fails, the old table stays. */
  install(upload: Upload): Promise<Result>
}

export function installStaged<Result>(
  destination: Destination<Result>,
  table: Successor,
  location: TableLocation,
): Promise<Result> {
  return withSnapshot(location, (snapshot) =>
    destination.install({
      ...table,
      location,
      lengths: snapshot.lengths(),
      chunks: () => snapshot.chunks(),
    }),
  )
}

export async function installRows<Result>(
  destination: Destination<Result>,
  table: Successor,
  stored: Chunks,
): Promise<Result> {
  const { settings } = table
  const location = destination.stage()
  try {
    await stageTable(location, settings, whileFitting(destination, settings.engine, stored))
    return await installStaged(destination, table, location)
  } finally {
    await remove(location)
  }
}

async function* whileFitting(
  destination: Destination<unknown>,
  engine: Engine,
  chunks: Chunks,
): AsyncGenerator<RowChunk> {
  const counts = new Map<number, number>()
  let [bytes, nextCheck] = [0, FIRST_CHECK_BYTES]
  for await (const chunk of chunks) {
    countLengths(counts, chunk)
    bytes += chunk.length
    yield chunk
    if (bytes < nextCheck) continue
    nextCheck = 1.25 * bytes
    await destination.checkSize?.(engine, sortedLengths(counts))
  }
}
