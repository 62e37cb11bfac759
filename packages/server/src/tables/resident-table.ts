import {
  type BlindKvError,
  type Layout,
  type Manifest,
  manifestId,
  PROTOCOL_VERSION,
} from '@blindkv/shared'
import type { RowEncoding } from '../access/encoding.ts'
import { bufferToMove } from '../addon/job.ts'
import type { Pool, Resource } from '../addon/pool.ts'
import type { Plan } from '../addon/types.ts'
import type { TableSettings } from '../disk/types.ts'
import { codedError } from '../errors.ts'
import type { Answerer, PendingLookup, Pin } from '../lookups/answerer.ts'
import type { KeyCache } from '../lookups/key-cache.ts'
import type { RowChunk } from '../rows/chunk.ts'
import { type Chunks, forEachChunk, mapChunks } from '../rows/streams.ts'
import { answerJob } from './answer-job.ts'
import type { MemoryBudget } from './memory-budget.ts'
import { Pins } from './pins.ts'

/** What the tables of one process share. */
export interface Host {
  readonly pool: Pool
  readonly keys: KeyCache
  readonly memory: MemoryBudget
}

interface Blueprint {
  readonly name: string
  readonly settings: TableSettings
  readonly encoding: RowEncoding
  readonly plan: Plan
  readonly shard: number
  /** Stored puts and deletes that apply on top of the rows. */
  readonly pending?: RowChunk
}

/** A write that fits. Call one of the two, before the table's next write. */
export interface Draft {
  commit(version: number): Promise<void>
  drop(): void
}

export function manifestOf(
  settings: TableSettings,
  encoding: RowEncoding,
  layout: Layout,
): Manifest {
  const { ignoreCase, content } = settings
  return { protocol: PROTOCOL_VERSION, ignoreCase, content, access: encoding.access, layout }
}

/** One build of a table, or of a shard, in this process's memory. */
export class ResidentTable implements Answerer {
  readonly manifest: Manifest
  readonly manifestId: string
  readonly encoding: RowEncoding
  readonly plan: Plan
  /** Lets the owner hold back replies from a version, or refuse them by throwing. */
  confirm?: (version: number) => Promise<void>
  readonly #host: Host
  readonly #table: Resource
  readonly #pins: Pins
  #countedBytes = 0

  private constructor(host: Host, { settings, encoding, plan, shard }: Blueprint) {
    const layout: Layout = JSON.parse(plan.layout)
    this.manifest = manifestOf(settings, encoding, layout)
    this.manifestId = manifestId(this.manifest)
    this.encoding = encoding
    this.plan = plan
    this.#host = host
    const addon = host.pool.addon(layout.preset)
    const handle = addon.beginTable(plan.layout, shard, encoding.buildSeed())
    this.#table = host.pool.own(layout.preset, handle, () => this.#count(0))
    this.#pins = new Pins(addon, this.#table)
    this.#count(plan.buildBytes)
  }

  /** Takes stored rows, and their buffers. Undefined if they do not fit the layout. */
  static async build(
    host: Host,
    blueprint: Blueprint,
    chunks: Chunks,
  ): Promise<ResidentTable | undefined> {
    host.memory.check(blueprint.name, blueprint.plan)
    const table = new ResidentTable(host, blueprint)
    let fits = false
    try {
      fits = await table.#fill(chunks, blueprint)
    } finally {
      if (fits) table.#count(blueprint.plan.memoryBytes)
      else table.discard()
    }
    return fits ? table : undefined
  }

  async #fill(chunks: Chunks, { shard, pending }: Blueprint): Promise<boolean> {
    const { pool } = this.#host
    const { preset, shards } = this.manifest.layout
    const { handle } = this.#table
    const add = (rows: RowChunk): Promise<void> =>
      pool.callFor(preset, 'addRows', [handle, rows], bufferToMove(rows))
    const encoder = await this.encoding.beginBuild({ shard, shards })
    try {
      await forEachChunk(mapChunks(chunks, encoder.encode), add)
      await add(await encoder.finish())
    } finally {
      encoder.close()
    }
    if (pending)
      await pool.callFor(preset, 'amendRows', [handle, await this.encoding.encode(pending)])
    return pool.callFor(preset, 'finishTable', [handle, 0])
  }

  /** Takes stored rows, and changes nothing yet. Undefined if they do not fit the layout. */
  async draft(rows: RowChunk): Promise<Draft | undefined> {
    const { pool } = this.#host
    const { preset } = this.manifest.layout
    const table = this.#table.handle
    const encoded = await this.encoding.encode(rows)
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
    const encoded = await this.encoding.encode(rows)
    const { preset } = this.manifest.layout
    await this.#pins.awaitRoom()
    return this.#host.pool.callFor(preset, 'writeRows', [this.#table.handle, encoded, version])
  }

  pin(): Pin {
    return this.#pins.open()
  }

  async answer(lookups: readonly PendingLookup[]): Promise<(Uint8Array | BlindKvError)[]> {
    const { preset } = this.manifest.layout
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
