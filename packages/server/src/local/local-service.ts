import { join } from 'node:path'
import type { PresetName, TableSettings } from '@blindkv/shared'
import { BlindKvError } from '@blindkv/shared'
import type { FastifyBaseLogger } from 'fastify'
import { PLAIN_ENCODING } from '../access/encoding.ts'
import type { AccessState } from '../access/state.ts'
import { Pool } from '../addon/pool.ts'
import type { LiveTable } from '../disk/live-table.ts'
import type { Store } from '../disk/store.ts'
import { openStore, unknownTable } from '../disk/store.ts'
import { presetOf } from '../engines/index.ts'
import type { Build } from '../lookups/answerer.ts'
import { KeyCache } from '../lookups/key-cache.ts'
import { KeyFolder } from '../lookups/key-folder.ts'
import { Scheduler } from '../lookups/scheduler.ts'
import type { Settings } from '../options.ts'
import type { RowChunk } from '../rows/chunk.ts'
import type { Chunks } from '../rows/streams.ts'
import { planPart } from '../tables/blueprint.ts'
import { copyFromDisk, type OpenCopy, restoreCopy, type TableCopy } from '../tables/copy.ts'
import type { Destination } from '../tables/destination.ts'
import { MemoryBudget } from '../tables/memory-budget.ts'
import { Replacement, storedPredecessor } from '../tables/replacement.ts'
import type { AccessChange, Gate, Service, TableFigures, TableSummary } from '../tables/service.ts'
import { Turns } from '../tables/turns.ts'
import type { LocalHost } from './served-table.ts'
import { buildTable, loadTable, ServedTable } from './served-table.ts'

/** Roughly what an engine adds to each value. */
const ENTRY_BYTES = 16

/** One machine: tables in a data folder, answered by this process's threads. */
export class LocalService implements Service {
  readonly pool: Pool
  readonly scheduler: Scheduler
  readonly loaded: Promise<void>
  readonly #store: Store
  readonly #keyFolder: KeyFolder
  readonly #host: LocalHost
  readonly #log: FastifyBaseLogger
  readonly #tables = new Map<string, ServedTable>()
  readonly #turns = new Turns()
  readonly #deriving = new Set<Promise<unknown>>()
  #ready = false

  static async open(settings: Settings, log: FastifyBaseLogger): Promise<LocalService> {
    const store = await openStore(settings.data)
    const keyFolder = await KeyFolder.open(join(store.directory, 'keys'), settings, log)
    return new LocalService(store, keyFolder, settings, log)
  }

  private constructor(
    store: Store,
    keyFolder: KeyFolder,
    settings: Settings,
    log: FastifyBaseLogger,
  ) {
    this.pool = new Pool(settings.threads)
    this.scheduler = new Scheduler(settings.maxQueue)
    this.#store = store
    this.#keyFolder = keyFolder
    this.#log = log
    this.#host = {
      pool: this.pool,
      keys: new KeyCache(this.pool, keyFolder, settings),
      memory: new MemoryBudget(settings.tableMemoryBytes),
      backend: settings.backend,
      shard: 0,
    }
    this.loaded = this.#load()
  }

  async #load(): Promise<void> {
    await this.#store.load()
    for (const [table, { error }] of this.#store.damaged) this.#log.error({ table }, error.message)
    // A build needs room beyond what it keeps, so the largest goes first.
    const size = ({ info }: LiveTable): number => info.valueBytes + ENTRY_BYTES * info.rows
    for (const stored of this.#store.tables().sort((a, b) => size(b) - size(a))) {
      this.#serve(new ServedTable(this.#host, stored, await loadTable(this.#host, stored)))
    }
    this.#host.memory.started()
    this.#ready = true
  }

  async checkReady(): Promise<void> {
    if (!this.#ready) throw new BlindKvError('NOT_READY', 'the tables are not loaded')
  }

  memoryUse(): Record<string, number> {
    return { tables: this.#host.memory.used, ...this.#host.keys.memoryUse() }
  }

  async build(name: string): Promise<Build> {
    return this.#table(name).resident
  }

  registerKeys(preset: PresetName, upload: Uint8Array): Promise<string> {
    return this.#host.keys.register(preset, upload)
  }

  async tableNames(): Promise<string[]> {
    return [...this.#tables.keys()].sort()
  }

  damagedNames(): string[] {
    return [...this.#store.damaged.keys()].sort()
  }

  async tables(): Promise<TableSummary[]> {
    return [...this.#tables.keys()].sort().map((name) => this.#table(name).summary)
  }

  async figures(): Promise<TableFigures[]> {
    return this.#store.tables().map(({ name, info }) => ({ name, ...info }))
  }

  write(name: string, rows: RowChunk): Promise<number> {
    return this.#turns.take(name, () => this.#table(name).write(rows))
  }

  async refresh(name: string, gate: Gate): Promise<void> {
    const table = this.#table(name)
    const isCurrent = (): boolean => this.#tables.get(name) === table
    // A replacement brings its own parts, and may take the rows away while they are read.
    const deriving = table
      .deriveAgain()
      .catch((error) => (isCurrent() ? Promise.reject(error) : undefined))
    this.#deriving.add(deriving)
    const switchOver = await deriving.finally(() => this.#deriving.delete(deriving))
    if (!switchOver) return
    const isDone = await gate(() => this.#turns.take(name, async () => switchOver(isCurrent())))
    if (!isDone) await this.refresh(name, gate)
  }

  async replace(
    name: string,
    named: Partial<TableSettings>,
    chunks: Chunks,
  ): Promise<TableSummary> {
    const previous = storedPredecessor(this.#store, name, named)
    return new Replacement(this.#destination(name, named), name, named, previous).from(chunks)
  }

  copy(name: string): Promise<OpenCopy> {
    return this.#turns.take(name, async () => {
      const { location, info } = this.#table(name).stored
      return copyFromDisk(name, location, info)
    })
  }

  restore(copy: TableCopy, force: boolean): Promise<TableSummary> {
    return restoreCopy(this.#destination(copy.name, copy.settings), copy, force)
  }

  drop(name: string): Promise<void> {
    return this.#turns.take(name, async () => {
      await this.#store.drop(name)
      this.#tables.get(name)?.resident.release()
      this.#tables.delete(name)
      this.#host.memory.reserve(name)
    })
  }

  async accessState(name: string): Promise<AccessState> {
    return this.#table(name).resident.state
  }

  rebuild(name: string, change: AccessChange): Promise<AccessState> {
    return this.#turns.take(name, async () => {
      const table = this.#table(name)
      await table.rebuild(await change(table.resident.state))
      return table.resident.state
    })
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.loaded, ...this.#deriving])
    await this.#turns.finish()
    for (const { resident } of this.#tables.values()) resident.release()
    this.#tables.clear()
    this.#host.keys.close()
    this.#keyFolder.close()
    await this.pool.close()
    await this.#store.close()
  }

  #destination(name: string, named: Partial<TableSettings>): Destination<TableSummary> {
    const [host, store] = [this.#host, this.#store]
    return {
      runner: this.pool,
      stage: () => store.stage(),
      async checkSize(engine, lengths) {
        const part = { name, engine, lengths, encoding: PLAIN_ENCODING }
        const preset = presetOf(engine, host.backend)
        host.memory.check(name, await planPart(host.pool, part, { preset, shards: 1 }))
      },
      install: (upload) =>
        this.#turns.take(name, async () => {
          const state = upload.stateAfter(storedPredecessor(store, name, named))
          const built = await buildTable(host, { ...upload, state }, { mustLast: true }, (batch) =>
            store.install(name, upload.location, batch),
          )
          return this.#serve(new ServedTable(host, store.table(name) as LiveTable, built))
        }),
    }
  }

  #table(name: string): ServedTable {
    const table = this.#tables.get(name)
    if (!table) throw this.#store.damaged.get(name)?.error ?? unknownTable(name)
    return table
  }

  #serve(table: ServedTable): TableSummary {
    const { summary } = table
    this.#tables.get(summary.name)?.resident.release()
    this.#tables.set(summary.name, table)
    const { name, engine, rows, memoryBytes } = summary
    this.#log.info({ table: name, engine, rows, memoryBytes }, 'table loaded')
    return summary
  }
}
