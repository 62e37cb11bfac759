import { BlindKvError, manifestId, manifestIds } from '@blindkv/shared'
import type { NatsConnection } from '@nats-io/transport-node'
import type { FastifyBaseLogger } from 'fastify'
import type { Scheduler } from '../../lookups/scheduler.ts'
import type { RowChunk } from '../../rows/chunk.ts'
import type { LengthHistogram } from '../../rows/histogram.ts'
import { addLengths, lengthsOf } from '../../rows/histogram.ts'
import type { Chunks } from '../../rows/streams.ts'
import type { PlannedPart } from '../../tables/blueprint.ts'
import { takesWritesInPlace } from '../../tables/blueprint.ts'
import type { Host, ResidentPart } from '../../tables/resident-part.ts'
import { ResidentTable, reserveRoom } from '../../tables/resident-table.ts'
import type { Backlog } from '../shard-calls.ts'
import { type Definition, describeParts, readDetails } from '../storage/definition.ts'
import type { LogEnd, LoggedWrite, TableLog, WriteMark } from '../storage/table-log.ts'
import { ShardWriter } from './shard-writer.ts'
import type { SnapshotSource } from './snapshot-source.ts'

/** A worker that is far behind applies the log in runs of about this many bytes. */
const RUN_BYTES = 8 * 2 ** 20

/** What the tables of one worker share. */
export interface WorkerHost extends Host {
  readonly connection: NatsConnection
  readonly log: TableLog
  readonly logger: FastifyBaseLogger
  readonly scheduler: Scheduler
  readonly snapshots: SnapshotSource
}

/** This worker's shard of one layout, and its place in the log. One caller moves it at a time. */
export class ShardBuild {
  readonly manifestId: string
  /** What a query for this part names. */
  readonly idFor: (part: string) => string
  /** Undefined once the rows have outgrown the layout. */
  resident?: ResidentTable
  /** The last write that the rows hold. */
  applied: number
  readonly plans: readonly PlannedPart[]
  readonly #host: WorkerHost
  readonly #writer = new ShardWriter()
  #definition: Definition
  #lengths: LengthHistogram
  /** The definition whose snapshot was loaded, and the last write that was read after it. */
  readonly #loaded: Definition
  #last?: WriteMark
  #stamp?: string
  /** The log has lost writes that were read, or trimmed some that were not. */
  #adrift = false
  #unfolded: { sequence: number; bytes: number; lengths: LengthHistogram }[] = []

  private constructor(
    host: WorkerHost,
    definition: Definition,
    lengths: LengthHistogram,
    plans: PlannedPart[],
  ) {
    this.manifestId = manifestId(definition.manifest)
    this.idFor = manifestIds(definition.manifest)
    this.applied = definition.snapshotVersion
    this.plans = plans
    this.#host = host
    this.#definition = definition
    this.#lengths = lengths
    this.#loaded = definition
  }

  static async load(host: WorkerHost, definition: Definition): Promise<ShardBuild> {
    const { name, manifest } = definition
    const details = await readDetails(host.log.blobs, definition)
    const parts = await describeParts(host.pool, definition, details)
    const chunksOf = (part: string): Chunks => host.snapshots.chunks(definition, part)
    const build = new ShardBuild(host, definition, details.lengths, parts)
    build.resident = await ResidentTable.build(host, {
      name,
      manifest,
      state: details.state,
      parts,
      chunksOf,
    })
    return build
  }

  get backlog(): Backlog {
    const bytes = this.#unfolded.reduce((total, write) => total + write.bytes, 0)
    return { writes: this.#unfolded.length, bytes }
  }

  isAt({ stamp }: LogEnd): boolean {
    return stamp === this.#stamp
  }

  /** Whether it can go on under this definition, which at most has a later snapshot. */
  async adopt(definition: Definition): Promise<boolean> {
    if (this.#adrift || manifestId(definition.manifest) !== this.manifestId) return false
    if (definition.snapshot.id !== this.#definition.snapshot.id) {
      this.#lengths = (await readDetails(this.#host.log.blobs, definition)).lengths
      this.#unfolded = this.#unfolded.filter(
        ({ sequence }) => sequence > definition.snapshotVersion,
      )
    }
    this.#definition = definition
    return true
  }

  /** Applies the log up to `end`. Throws if it no longer goes on from these rows. */
  async advance(end: LogEnd): Promise<void> {
    const { log } = this.#host
    for (let bytes = RUN_BYTES; this.resident && bytes >= RUN_BYTES;) {
      const run: LoggedWrite[] = []
      const after = this.#last?.sequence ?? this.#loaded.snapshotVersion
      bytes = 0
      for await (const write of log.read(this.#definition, after, end.version)) {
        run.push(write)
        bytes += write.rows.length
        if (bytes >= RUN_BYTES) break
      }
      this.#adrift = !(await log.goesOnFrom(this.#loaded, this.#last))
      if (this.#adrift) throw new BlindKvError('SUPERSEDED')
      if (run.length > 0) await this.#apply(this.resident.rows, run)
    }
    this.#stamp = end.stamp
  }

  async #apply(part: ResidentPart, run: LoggedWrite[]): Promise<void> {
    if (takesWritesInPlace(part.plan)) {
      const rows = Buffer.concat(run.map((write) => write.rows))
      if (!(await this.#writer.write(part, rows))) this.close()
      this.applied = run[run.length - 1].sequence
    }
    for (const { sequence, id, rows } of run) {
      this.#last = { sequence, id }
      if (sequence <= this.#definition.snapshotVersion) continue
      this.#unfolded.push({ sequence, bytes: rows.length, lengths: lengthsOf(rows) })
    }
  }

  async tryWrite(rows: RowChunk): Promise<boolean> {
    return this.resident !== undefined && this.#writer.try(this.resident.rows, rows)
  }

  async checkRoom(more: LengthHistogram): Promise<void> {
    const logged = this.#unfolded.flatMap((write) => write.lengths)
    const lengths = addLengths(this.#lengths, [...logged, ...more])
    await reserveRoom(this.#host, this.#definition.name, this.plans, lengths)
  }

  close(): void {
    this.#writer.close()
    this.resident?.discard()
    this.resident = undefined
  }
}
