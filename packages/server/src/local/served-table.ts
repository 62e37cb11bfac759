import type { AccessState } from '../access/state.ts'
import type { Table, TableSettings } from '../disk/types.ts'
import type { RowChunk } from '../rows/chunk.ts'
import { decodeRows, encodeRows } from '../rows/chunk.ts'
import { addLengths, lengthsOf } from '../rows/histogram.ts'
import { planLayout } from '../tables/layouts.ts'
import type { MemoryNeeds } from '../tables/memory-budget.ts'
import type { ResidentTable } from '../tables/resident-table.ts'
import { admitRows } from '../tables/rows.ts'
import type { TableSummary } from '../tables/service.ts'
import {
  type Build,
  buildTable,
  commitBuild,
  type LocalHost,
  lastingNeeds,
  restoreTable,
} from './build.ts'
import { WriteFence } from './write-fence.ts'

const grantedCopies = (state: AccessState): number =>
  state.mode === 'grants' ? state.census.keys + state.census.extraCopies : 0

/** Keeps a stored table and its copy in memory alike. The caller makes one change at a time. */
export class ServedTable {
  readonly stored: Table
  readonly #host: LocalHost
  #build: Build
  #fence: WriteFence
  /** For writes that wait for the next build. */
  #nextPlan?: MemoryNeeds

  constructor(host: LocalHost, stored: Table, build: Build) {
    this.#host = host
    this.stored = stored
    this.#build = build
    this.#fence = new WriteFence(build.resident)
  }

  get resident(): ResidentTable {
    return this.#build.resident
  }

  get settings(): TableSettings {
    return this.stored.info
  }

  get state(): AccessState {
    return this.#build.state
  }

  get needs(): MemoryNeeds {
    return this.#nextPlan ?? lastingNeeds(this.resident)
  }

  get summary(): TableSummary {
    const { engine, ignoreCase, content, access, rows, version } = this.stored.info
    const { memoryBytes, lookupMilliseconds } = this.resident.plan
    const { layout } = this.resident.manifest
    const { name } = this.stored
    return {
      name,
      engine,
      ignoreCase,
      content,
      access,
      rows,
      version,
      layout,
      memoryBytes,
      lookupMilliseconds,
    }
  }

  async write(given: RowChunk): Promise<number> {
    const { encoding } = this.resident
    const rows = await admitRows(given, this.stored.info, encoding)
    if (encoding.frozen) await this.#storeForNextBuild(rows)
    else if (!(await this.#writeInPlace(rows))) await this.rebuild(this.state, rows)
    return this.stored.info.version
  }

  /** Builds beside the table that serves, and switches when the new one is stored. */
  async rebuild(state: AccessState, pending?: RowChunk): Promise<void> {
    const { name, location } = this.stored
    const build = await buildTable(this.#host, { name, location, state, pending })
    await commitBuild(build, async () => {
      // An epoch that adds nothing may be a revocation, which nothing must stand in the way of.
      const grows = pending || grantedCopies(state) > grantedCopies(this.state)
      if (grows) this.#host.checkLasting(name, lastingNeeds(build.resident))
      await this.stored.write({ ...build.batch, rows: pending })
    })
    this.#switchTo(build)
  }

  #switchTo(build: Build): void {
    this.resident.release()
    this.#build = build
    this.#nextPlan = undefined
    this.#fence = new WriteFence(build.resident)
  }

  /** False, with nothing changed, if the table must be built again to take the rows. */
  async #writeInPlace(rows: RowChunk): Promise<boolean> {
    const draft = this.#fence.broken ? undefined : await this.resident.draft(rows)
    if (!draft) return false
    try {
      await this.#fence.guard({
        commit: draft.commit,
        store: () => this.stored.write({ rows }),
        repair: (version) => this.resident.write(this.#asStored(rows), version),
      })
      return true
    } finally {
      if (this.#fence.broken) this.#switchTo(await restoreTable(this.#host, this.stored))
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

  async #storeForNextBuild(rows: RowChunk): Promise<void> {
    const { encoding, manifest } = this.resident
    const lengths = encoding.lengths(addLengths(this.stored.lengths(), lengthsOf(rows)))
    const shape = { preset: manifest.layout.preset, shards: 1, lengths }
    const plan = await planLayout(this.#host.pool, shape)
    if (plan.memoryBytes > this.needs.memoryBytes) this.#host.checkLasting(this.stored.name, plan)
    await this.stored.write({ rows })
    this.#nextPlan = plan
  }
}
