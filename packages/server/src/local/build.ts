import { isDeepStrictEqual } from 'node:util'
import { encodingFor } from '../access/encoding.ts'
import { type AccessState, nextAccessState } from '../access/state.ts'
import { accessRecord, storedAccessState } from '../access/stored-state.ts'
import { type Backend, presetOf } from '../addon/load.ts'
import { withSnapshot } from '../disk/snapshot.ts'
import type { Batch, Table, TableLocation, TableSettings } from '../disk/types.ts'
import type { RowChunk } from '../rows/chunk.ts'
import { addLengths, countLengths, lengthsOf, sortedLengths } from '../rows/histogram.ts'
import type { Chunks } from '../rows/streams.ts'
import { findLayout, planLayout } from '../tables/layouts.ts'
import type { MemoryNeeds } from '../tables/memory-budget.ts'
import { type Host, ResidentTable } from '../tables/resident-table.ts'

const FIRST_CHECK_BYTES = 8 * 2 ** 20

export interface LocalHost extends Host {
  readonly backend: Backend
  /** Throws unless the table can grow to this, beside the others, for good. */
  checkLasting(name: string, needs: MemoryNeeds): void
}

interface BuildRequest {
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

/** Only a table that has epochs must always be able to be built beside itself. */
export function lastingNeeds({ encoding, plan }: ResidentTable): MemoryNeeds {
  return { memoryBytes: plan.memoryBytes, buildBytes: encoding.frozen ? plan.buildBytes : 0 }
}

/** Reads a stored table into the addon, in the first layout that it fits. */
export function buildTable(host: LocalHost, request: BuildRequest): Promise<Build> {
  const { name, pending } = request
  return withSnapshot(request.location, async (snapshot) => {
    const { engine, layout } = snapshot.info
    const lengths = pending
      ? addLengths(snapshot.lengths(), lengthsOf(pending))
      : snapshot.lengths()
    const state = nextAccessState(request.state, lengths)
    const encoding = encodingFor(state, host.pool)
    const preset = presetOf(engine, host.backend)
    const shape = { preset, shards: 1, lengths: encoding.lengths(lengths) }
    // A new epoch needs a new salt, or rows could be followed from one to the next.
    const saved = request.reuseLayout && !encoding.frozen ? layout : undefined
    const resident = await findLayout(host.pool, shape, saved, (plan) => {
      const blueprint = { name, settings: snapshot.info, encoding, plan, shard: 0, pending }
      return ResidentTable.build(host, blueprint, snapshot.chunks())
    })
    const batch: Batch = { layout: resident.manifest.layout, state: accessRecord(state) }
    return { resident, state, batch }
  })
}

/** Builds a table as it is stored. Usually that writes nothing, and so works on a full disk. */
export async function restoreTable(host: LocalHost, stored: Table): Promise<Build> {
  const { name, location } = stored
  const state = storedAccessState(stored)
  const build = await buildTable(host, { name, location, state, reuseLayout: true })
  const unchanged =
    isDeepStrictEqual(build.batch.layout, stored.info.layout) &&
    isDeepStrictEqual(build.state, state)
  if (!unchanged) await commitBuild(build, () => stored.write(build.batch))
  return build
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

/** Passes on an upload until it is too large to be built, since staging it takes memory too. */
export async function* whileFitting(
  host: LocalHost,
  name: string,
  { engine }: TableSettings,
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
    const shape = {
      preset: presetOf(engine, host.backend),
      shards: 1,
      lengths: sortedLengths(counts),
    }
    host.memory.check(name, await planLayout(host.pool, shape))
  }
}
