import {
  type AccessState,
  accessStateFor,
  nextAccessState,
  openEdition,
} from '../access/edition.ts'
import { type Backend, presetOf } from '../native/addon.ts'
import type { RowChunk } from '../native/addon-types.ts'
import { bufferOf } from '../store/row-chunk.ts'
import { openSnapshot } from '../store/snapshot.ts'
import type { Batch, TableLocation, TableReader } from '../store/types.ts'
import { addLengths, findLayout, lengthsOf } from '../tables/layouts.ts'
import { type Host, ResidentTable } from '../tables/resident-table.ts'

const ACCESS_RECORD = 'access'

export interface LocalHost extends Host {
  readonly backend: Backend
}

export interface BuildRequest {
  readonly name: string
  readonly location: TableLocation
  readonly state: AccessState
  /** Tries the layout that is saved with the table first. */
  readonly reuseLayout?: boolean
  /** A batch that is not stored yet, to be applied on top. */
  readonly pending?: RowChunk
}

/** A table in memory, and what must be stored before it serves. */
export interface Build {
  readonly resident: ResidentTable
  readonly state: AccessState
  readonly batch: Batch
}

export function storedAccessState(table: TableReader): AccessState {
  const record = table.getState(ACCESS_RECORD)
  return record ? JSON.parse(bufferOf(record).toString()) : accessStateFor(table.info.access)
}

/** Reads a stored table into the addon, in the first layout that it fits. */
export async function buildTable(host: LocalHost, request: BuildRequest): Promise<Build> {
  const { name, pending } = request
  const snapshot = openSnapshot(request.location)
  try {
    const { engine, ignoreCase, layout } = snapshot.info
    const lengths = pending
      ? addLengths(snapshot.lengths(), lengthsOf(pending))
      : snapshot.lengths()
    const state = await nextAccessState(request.state, lengths)
    const edition = openEdition(state, host.pool)
    const preset = presetOf(engine, host.backend)
    const shape = { preset, shards: 1, lengths: edition.lengths(lengths) }
    // A new epoch needs a new salt, or rows could be followed from one to the next.
    const saved = request.reuseLayout && !edition.frozen ? layout : undefined
    const resident = await findLayout(host.pool, shape, saved, async (plan) => {
      const blueprint = { name, ignoreCase, edition, plan, shard: 0 }
      const table = await ResidentTable.build(host, blueprint, snapshot.chunks())
      return table && pending ? withRows(table, pending) : table
    })
    const record = Buffer.from(JSON.stringify(state))
    const batch: Batch = { layout: resident.manifest.layout, state: [[ACCESS_RECORD, record]] }
    return { resident, state, batch }
  } finally {
    await snapshot.close()
  }
}

async function withRows(table: ResidentTable, rows: RowChunk): Promise<ResidentTable | undefined> {
  let fits = false
  try {
    fits = await table.write(rows)
    return fits ? table : undefined
  } finally {
    if (!fits) table.discard()
  }
}

/** Stores what goes with a build, or else frees the build. */
export async function commitBuild<T>(build: Build, store: () => Promise<T>): Promise<T> {
  try {
    return await store()
  } catch (error) {
    build.resident.discard()
    throw error
  }
}
