import { isDeepStrictEqual } from 'node:util'
import { settingsAmong } from '@blindkv/shared'
import type { AccessState } from '../access/state.ts'
import { accessRecord, storedAccessState } from '../access/state.ts'
import type { LiveTable } from '../disk/live-table.ts'
import { type Snapshot, withSnapshot } from '../disk/snapshot.ts'
import type { Batch } from '../disk/types.ts'
import type { Backend } from '../engines/index.ts'
import type { RowChunk } from '../rows/chunk.ts'
import { decodeRows, encodeRows } from '../rows/chunk.ts'
import { addLengths, lengthsOf } from '../rows/histogram.ts'
import type { Chunks } from '../rows/streams.ts'
import { admitRows } from '../tables/admit.ts'
import type { Placement, Source } from '../tables/blueprint.ts'
import {
  costOf,
  hasDerivedParts,
  orRowsOnly,
  planTable,
  takesWritesInPlace,
} from '../tables/blueprint.ts'
import type { Host } from '../tables/resident-part.ts'
import { ResidentTable, reserveRoom } from '../tables/resident-table.ts'
import type { TableSummary } from '../tables/service.ts'
import { WriteFence } from './write-fence.ts'

export interface LocalHost extends Host {
  readonly backend: Backend
}

interface BuildOptions extends Pick<Placement, 'saved' | 'rowsOnly'> {
  /** A batch that is not stored yet, to be applied on top. */
  readonly pending?: RowChunk
  /** False for a build that nothing may stand in the way of, such as a revocation's. */
  readonly mustLast: boolean
}

/** Builds a table in memory, and has `store` save what goes with it. If that fails, frees it. */
export async function buildTable(
  host: LocalHost,
  source: Source,
  { pending, mustLast, ...wanted }: BuildOptions,
  store: (batch: Batch, built: ResidentTable) => Promise<unknown>,
): Promise<ResidentTable> {
  const placement = {
    backend: host.backend,
    shards: 1,
    ...wanted,
    room: pending && lengthsOf(pending),
  }
  const built = await planTable(host.pool, source, placement, (blueprint) => {
    if (mustLast) host.memory.checkLasting(source.name, blueprint.parts)
    return ResidentTable.build(host, blueprint, pending)
  })
  try {
    await store(
      { layouts: built.manifest.parts, state: accessRecord(built.state), rows: pending },
      built,
    )
  } catch (error) {
    built.discard()
    throw error
  }
  host.memory.reserve(source.name, built.plans)
  return built
}

function sourceOf({ name, info }: LiveTable, snapshot: Snapshot, state: AccessState): Source {
  const [lengths, chunks] = [snapshot.lengths(), (): Chunks => snapshot.chunks()]
  return { name, settings: info, state, lengths, chunks }
}

function buildAgain(
  host: LocalHost,
  stored: LiveTable,
  state: AccessState,
  options: BuildOptions,
): Promise<ResidentTable> {
  return withSnapshot(stored.location, (snapshot) => {
    const source = sourceOf(stored, snapshot, state)
    return buildTable(host, source, options, async (batch, built) => {
      // So that a restart usually writes nothing, and works on a full disk.
      const isSame = isDeepStrictEqual([batch.layouts, built.state], [options.saved, state])
      if (!isSame) await stored.write(batch)
    })
  })
}

/** Builds a table as it is stored. */
export function loadTable(host: LocalHost, stored: LiveTable): Promise<ResidentTable> {
  const options = { saved: stored.info.layouts, mustLast: false }
  return orRowsOnly(stored.info, (rowsOnly) =>
    buildAgain(host, stored, storedAccessState(stored), { ...options, rowsOnly }),
  )
}

const grantedCopies = (state: AccessState): number =>
  state.mode === 'grants' ? state.census.keys + state.census.extraCopies : 0

/** Keeps a stored table and its copy in memory alike. The caller makes one change at a time. */
export class ServedTable {
  readonly stored: LiveTable
  resident: ResidentTable
  readonly #host: LocalHost
  #fence: WriteFence
  /** The stored version that the derived parts were made from, if that is known. */
  #derivedFrom?: number

  constructor(host: LocalHost, stored: LiveTable, resident: ResidentTable) {
    this.#host = host
    this.stored = stored
    this.resident = resident
    this.#fence = new WriteFence(resident.rows)
    if (resident.parts.size > 1) this.#derivedFrom = stored.info.version
  }

  get summary(): TableSummary {
    const { name, info } = this.stored
    const { rows, version } = info
    return { name, ...settingsAmong(info), rows, version, ...costOf(this.resident.plans) }
  }

  async write(given: RowChunk): Promise<number> {
    const { resident, stored } = this
    const rows = await admitRows(given, stored.info, resident.rows.plan.encoding)
    if (!takesWritesInPlace(resident.rows.plan)) {
      const lengths = addLengths(stored.lengths(), lengthsOf(rows))
      await reserveRoom(this.#host, stored.name, resident.plans, lengths)
      await stored.write({ rows })
    } else if (!(await this.#writeInPlace(rows))) await this.rebuild(resident.state, rows)
    return stored.info.version
  }

  /** Builds beside the table that serves, and switches when the new one is stored. */
  async rebuild(state: AccessState, pending?: RowChunk): Promise<void> {
    const mustLast =
      pending !== undefined || grantedCopies(state) > grantedCopies(this.resident.state)
    this.#switchTo(await buildAgain(this.#host, this.stored, state, { pending, mustLast }))
  }

  /**
   * Builds the derived parts anew, beside writes. What it returns switches to them, as a change like
   * any other. That is false, and frees them, if `isCurrent` is or if the rows were built again.
   */
  async deriveAgain(): Promise<((isCurrent: boolean) => boolean) | undefined> {
    const [host, { stored, resident }] = [this.#host, this]
    const { name, info } = stored
    if (!hasDerivedParts(info) || info.version === this.#derivedFrom) return undefined
    const placement = { backend: host.backend, shards: 1, kept: resident.rows.plan }
    const next = await withSnapshot(stored.location, (snapshot) =>
      planTable(host.pool, sourceOf(stored, snapshot, resident.state), placement, (blueprint) => {
        host.memory.checkLasting(name, blueprint.parts)
        return ResidentTable.buildDerived(host, blueprint)
      }),
    )
    return (isCurrent) => {
      if (!isCurrent || this.resident !== resident) {
        next.discard()
        return false
      }
      next.takeOver(resident)
      this.resident = next
      this.#derivedFrom = info.version
      host.memory.reserve(name, next.plans)
      return true
    }
  }

  #switchTo(resident: ResidentTable): void {
    this.resident.release()
    this.resident = resident
    this.#fence = new WriteFence(resident.rows)
  }

  /** False, with nothing changed, if the table must be built again to take the rows. */
  async #writeInPlace(rows: RowChunk): Promise<boolean> {
    const part = this.resident.rows
    const draft = this.#fence.broken ? undefined : await part.draft(rows)
    if (!draft) return false
    try {
      await this.#fence.guard({
        commit: draft.commit,
        store: () => this.stored.write({ rows }),
        repair: (version) => part.write(this.#asStored(rows), version),
      })
      return true
    } finally {
      if (this.#fence.broken) this.#switchTo(await loadTable(this.#host, this.stored))
    }
  }

  /** What the disk holds under the same keys. The deletes come first, to make room. */
  #asStored(rows: RowChunk): RowChunk {
    const deletes = Array.from(decodeRows(rows), ({ key }) => ({ key }))
    return encodeRows([
      ...deletes,
      ...deletes.map(({ key }) => ({ key, value: this.stored.get(key) })),
    ])
  }
}
