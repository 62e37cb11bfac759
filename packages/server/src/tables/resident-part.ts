import type { BlindKvError, Layout } from '@blindkv/shared'
import { bufferToMove } from '../addon/job.ts'
import type { Pool, Resource } from '../addon/pool.ts'
import { codedError } from '../errors.ts'
import type { Answerer, PendingLookup, Pin } from '../lookups/answerer.ts'
import type { KeyCache } from '../lookups/key-cache.ts'
import type { RowChunk } from '../rows/chunk.ts'
import type { Chunks } from '../rows/streams.ts'
import { forEachChunk, mapChunks } from '../rows/streams.ts'
import { answerJob } from './answer-job.ts'
import type { PlannedPart } from './blueprint.ts'
import type { MemoryBudget } from './memory-budget.ts'
import { Pins } from './pins.ts'

/** What the tables of one process share. */
export interface Host {
  /** 0 on one machine. */
  readonly shard: number
  readonly pool: Pool
  readonly keys: KeyCache
  readonly memory: MemoryBudget
}

/** A write that fits. Call one of the two, before the table's next write. */
export interface Draft {
  commit(version: number): Promise<void>
  drop(): void
}

/** One shard of one part, in this process's memory. */
export class ResidentPart implements Answerer {
  readonly layout: Layout
  readonly plan: PlannedPart
  /** Lets the owner hold back replies from a version, or refuse them by throwing. */
  confirm?: (version: number) => Promise<void>
  readonly #host: Host
  readonly #table: Resource
  readonly #pins: Pins
  #countedBytes = 0

  private constructor(host: Host, plan: PlannedPart) {
    const { layout } = plan
    this.layout = layout
    this.plan = plan
    this.#host = host
    const addon = host.pool.addon(layout.preset)
    const handle = addon.beginTable(JSON.stringify(layout), host.shard, plan.encoding.buildSeed())
    this.#table = host.pool.own(layout.preset, handle, () => this.#count(0))
    this.#pins = new Pins(addon, this.#table)
    this.#count(plan.buildBytes)
  }

  /** Undefined if the rows, with `pending` puts and deletes on top, do not fit the layout. */
  static async build(
    host: Host,
    plan: PlannedPart,
    chunks: Chunks,
    pending?: RowChunk,
  ): Promise<ResidentPart | undefined> {
    const part = new ResidentPart(host, plan)
    let fits = false
    try {
      fits = await part.#fill(chunks, pending)
    } finally {
      if (fits) part.#count(plan.memoryBytes)
      else part.discard()
    }
    return fits ? part : undefined
  }

  async #fill(chunks: Chunks, pending?: RowChunk): Promise<boolean> {
    const { pool, shard } = this.#host
    const { preset, shards } = this.layout
    const { handle } = this.#table
    const add = (rows: RowChunk): Promise<void> =>
      pool.callFor(preset, 'addRows', [handle, rows], bufferToMove(rows))
    const encoder = await this.plan.encoding.beginBuild({ shard, shards })
    try {
      await forEachChunk(mapChunks(chunks, encoder.encode), add)
      await add(await encoder.finish())
    } finally {
      encoder.close()
    }
    if (pending)
      await pool.callFor(preset, 'amendRows', [handle, await this.plan.encoding.encode(pending)])
    return pool.callFor(preset, 'finishTable', [handle, 0])
  }

  /** Takes stored rows, and changes nothing yet. Undefined if they do not fit the layout. */
  async draft(rows: RowChunk): Promise<Draft | undefined> {
    const { pool } = this.#host
    const { preset } = this.layout
    const table = this.#table.handle
    const encoded = await this.plan.encoding.encode(rows)
    // The table may be replaced while a worker tries a write.
    if (!this.retain()) return undefined
    const handle = await this.#pins
      .awaitRoom()
      .then(() => pool.callFor(preset, 'draftRows', [table, encoded]))
      .finally(() => this.release())
    if (handle === null) return undefined
    const drop = (): void => pool.addon(preset).release(handle)
    return {
      commit: (version) =>
        pool.callFor(preset, 'commitDraft', [table, handle, version]).finally(drop),
      drop,
    }
  }

  /** Takes stored rows. False, with nothing changed, if they do not fit the layout. */
  async write(rows: RowChunk, version = 0): Promise<boolean> {
    const encoded = await this.plan.encoding.encode(rows)
    const { preset } = this.layout
    await this.#pins.awaitRoom()
    return this.#host.pool.callFor(preset, 'writeRows', [this.#table.handle, encoded, version])
  }

  pin(): Pin {
    return this.#pins.open()
  }

  async answer(lookups: readonly PendingLookup[]): Promise<(Uint8Array | BlindKvError)[]> {
    const { preset } = this.layout
    const { version, outcomes } = await answerJob(this.#host, preset, this.#table.handle, lookups)
    const confirmed = outcomes.map(async (outcome, index) => {
      if (outcome instanceof Uint8Array)
        await this.confirm?.(lookups[index].pin?.version ?? version)
      return outcome
    })
    return Promise.all(confirmed.map((outcome) => outcome.catch(codedError)))
  }

  retain(): boolean {
    return this.#table.retain()
  }

  release(): void {
    this.#table.release()
  }

  /** Releases it, and counts its memory as free at once, for the build that takes its place. */
  discard(): void {
    this.#count(0)
    this.release()
  }

  #count(bytes: number): void {
    this.#host.memory.add(bytes - this.#countedBytes)
    this.#countedBytes = bytes
  }
}
