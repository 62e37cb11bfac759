import { BlindKvError, manifestId } from '@blindkv/shared'
import { Mutex } from 'async-mutex'
import type { LengthHistogram } from '../../rows/histogram.ts'
import type { ResidentPart } from '../../tables/resident-part.ts'
import type { ResidentTable } from '../../tables/resident-table.ts'
import { takeOffer } from '../nats/offers.ts'
import type { RequestOf, ShardAnswer, ShardLookup } from '../shard-calls.ts'
import { whileSuperseded } from '../storage/blobs.ts'
import { type Definition, isOutdated } from '../storage/definition.ts'
import type { LogEnd } from '../storage/table-log.ts'
import { ShardBuild, type WorkerHost } from './shard-build.ts'

/** A proposal waits for the slowest shard's build, and is freed if it is never published. */
const PROPOSAL_MILLISECONDS = 600_000

/** Follows one table through the log. Lookups and writes take their turns in the log's order. */
export class ShardTable {
  readonly #host: WorkerHost
  readonly #name: string
  readonly #turn = new Mutex()
  readonly #building = new Mutex()
  #current?: ShardBuild
  #proposal?: { build: ShardBuild; expiry: NodeJS.Timeout }

  constructor(host: WorkerHost, name: string) {
    this.#host = host
    this.#name = name
  }

  /** Without `end`, it follows the table's definition alone. */
  catchUp(end?: LogEnd): Promise<void> {
    return this.#turn.runExclusive(() => this.#moveTo(end))
  }

  async answer(request: RequestOf<'answer'>, signal: AbortSignal): Promise<ShardAnswer> {
    const { end, lookup } = request
    // The turn ends once the version is pinned, so writes do not wait for the lookup.
    const { answer } = await this.#turn.runExclusive(async () => {
      const part = lookup?.part ?? 'rows'
      const ready = this.#current?.idFor(part) === request.manifestId && this.#current.resident
      if (!ready || !this.#current?.isAt(end)) await this.#moveTo(end)
      const build = this.#current
      if (build?.idFor(part) !== request.manifestId) throw new BlindKvError('STALE_MANIFEST')
      if (!build.resident) return { answer: { status: 'outgrown' } as const }
      if (build.applied > end.version) throw new BlindKvError('OVERTAKEN')
      const { backlog } = build
      const share = this.#lookUp(build.resident, lookup, signal)
      return { answer: share.then((share) => ({ status: 'answered', share, backlog }) as const) }
    })
    return answer
  }

  async checkRoom(lengths: LengthHistogram): Promise<void> {
    if (!this.#current) await this.catchUp()
    await this.#current?.checkRoom(lengths)
  }

  async tryWrite({ manifestId, end, rows }: RequestOf<'tryWrite'>): Promise<boolean> {
    if (!this.#current?.isAt(end)) await this.catchUp(end)
    // Under another layout the question is out of date, and the write itself will find out.
    return this.#current?.manifestId !== manifestId || this.#current.tryWrite(rows)
  }

  prepare({ definition, outgrown }: RequestOf<'prepare'>): Promise<boolean> {
    return this.#building.runExclusive(async () => {
      // The last proposal may be published by now, and lookups would wait for it to be built again.
      // If following fails, the next lookup says why.
      if (this.#proposal) await this.catchUp().catch(() => {})
      this.#takeProposal()?.close()
      await this.#turn.runExclusive(() => {
        if (outgrown && this.#current?.manifestId === outgrown) this.#current.close()
      })
      const build = await ShardBuild.load(this.#host, definition)
      const expiry = setTimeout(() => this.#takeProposal()?.close(), PROPOSAL_MILLISECONDS).unref()
      this.#proposal = { build, expiry }
      return build.resident !== undefined
    })
  }

  async #lookUp(
    resident: ResidentTable,
    lookup: ShardLookup | undefined,
    signal: AbortSignal,
  ): Promise<Uint8Array> {
    if (!lookup) return new Uint8Array()
    const { connection, scheduler } = this.#host
    const part = resident.parts.get(lookup.part) as ResidentPart
    const pin = part.pin()
    try {
      // A copy, since it comes as a view into NATS's buffer and will move to a thread.
      const queries = new Uint8Array(await takeOffer(connection, lookup.offer))
      return await scheduler.submit(part, { ...lookup, queries, signal, pin })
    } finally {
      pin.release()
    }
  }

  #moveTo(end?: LogEnd): Promise<void> {
    return whileSuperseded(async () => {
      await this.#follow((await this.#host.log.head(this.#name)).definition)
      if (end) await this.#current?.advance(end)
    })
  }

  async #follow(definition?: Definition): Promise<void> {
    const held = definition && !isOutdated(definition) && this.#host.shard < definition.shards
    if (held && (await this.#current?.adopt(definition))) return
    this.#current?.close()
    this.#current = undefined
    this.#host.memory.reserve(this.#name)
    if (!held) {
      // A proposal may be about to give this shard rows.
      if (!this.#building.isLocked() && !this.#proposal)
        await this.#host.snapshots.forget(this.#name)
      return
    }
    const proposed = this.#proposal?.build.manifestId === manifestId(definition.manifest)
    this.#current = proposed ? this.#takeProposal() : await ShardBuild.load(this.#host, definition)
    this.#host.memory.reserve(this.#name, this.#current?.plans)
    const { shards, memoryBytes } = definition
    this.#host.logger.info({ table: this.#name, shards, memoryBytes }, 'table loaded')
  }

  #takeProposal(): ShardBuild | undefined {
    const proposal = this.#proposal
    clearTimeout(proposal?.expiry)
    this.#proposal = undefined
    return proposal?.build
  }
}
