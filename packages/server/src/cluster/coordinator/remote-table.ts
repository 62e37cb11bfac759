import { BlindKvError, type Manifest, manifestId, manifestIds } from '@blindkv/shared'
import type { NatsConnection } from '@nats-io/transport-node'
import { ownedBuffers } from '../../addon/job.ts'
import type { Pool } from '../../addon/pool.ts'
import { codedError, hasCode } from '../../errors.ts'
import type { Answerer, Build, PendingLookup } from '../../lookups/answerer.ts'
import { whileOffering } from '../nats/offers.ts'
import type { ShardAnswer, ShardLookup } from '../shard-calls.ts'
import type { Blob } from '../storage/blobs.ts'
import type { Definition } from '../storage/definition.ts'
import type { TableLog } from '../storage/table-log.ts'
import type { Revisions } from './revisions.ts'
import type { Shards } from './shards.ts'

const MOST_ROUNDS = 20

/** What the parts of one coordinator share. */
export interface Cluster {
  readonly connection: NatsConnection
  readonly pool: Pool
  readonly log: TableLog
  readonly shards: Shards
  readonly revisions: Revisions
}

type Answered = Extract<ShardAnswer, { status: 'answered' }>

/** One build of a table whose rows are on the workers. */
export class RemoteTable implements Build {
  readonly manifest: Manifest
  readonly manifestId: string
  readonly idFor: Build['idFor']
  readonly parts = new Map<string, Answerer>()
  readonly #name: string
  readonly #shards: number
  readonly #cluster: Cluster
  readonly #dictionaryBlob?: Blob
  #dictionary?: Promise<Uint8Array | undefined>

  constructor(cluster: Cluster, { name, manifest, shards, dictionary }: Definition) {
    this.manifest = manifest
    this.manifestId = manifestId(manifest)
    this.idFor = manifestIds(manifest)
    this.#dictionaryBlob = dictionary
    this.#name = name
    this.#shards = shards
    this.#cluster = cluster
    for (const [part, layout] of Object.entries(manifest.parts)) {
      this.parts.set(part, {
        layout,
        // There is nothing here to keep: the workers refuse a manifest that has been replaced.
        retain: () => true,
        release() {},
        answer: (lookups) =>
          Promise.all(lookups.map((lookup) => this.#lookUp(part, lookup).catch(codedError))),
      })
    }
  }

  async dictionary(): Promise<Uint8Array | undefined> {
    if (!this.#dictionaryBlob) return undefined
    this.#dictionary ??= this.#cluster.log.blobs.readWhole(this.#dictionaryBlob).catch((error) => {
      this.#dictionary = undefined
      return hasCode(error, 'SUPERSEDED') ? undefined : Promise.reject(error)
    })
    return this.#dictionary
  }

  /** Every shard's answer at one version, which holds every write acknowledged so far. */
  async scatter(lookup?: ShardLookup, signal?: AbortSignal): Promise<Answered[]> {
    const { log, shards, revisions } = this.#cluster
    const { manifestId } = this
    const table = this.#name
    for (let round = 0; round < MOST_ROUNDS; round += 1) {
      const request = {
        table,
        manifestId: this.idFor(lookup?.part ?? 'rows'),
        end: await log.end(),
        lookup,
      }
      const answers = await shards
        .askAll(this.#shards, 'answer', request, signal)
        .catch((error) => (hasCode(error, 'OVERTAKEN') ? undefined : Promise.reject(error)))
      if (!answers) continue
      if (answers.every((answer) => answer.status === 'answered')) return answers
      await revisions.rearrange(table, { from: manifestId, outgrown: manifestId })
      throw new BlindKvError('STALE_MANIFEST')
    }
    throw new BlindKvError('OVERTAKEN')
  }

  async #lookUp(
    part: string,
    { client, keyId, queries, count, signal }: PendingLookup,
  ): Promise<Uint8Array> {
    const { connection, pool } = this.#cluster
    const layout = this.manifest.parts[part]
    const answers = await whileOffering(connection, queries, (offer) =>
      this.scatter({ part, client, keyId, offer, count }, signal),
    )
    if (layout.shards === 1) return answers[0].share
    // A view would take the whole of NATS's buffer along to the thread.
    const shares = answers.map(({ share }) => new Uint8Array(share))
    const moved = ownedBuffers(shares).add(queries.buffer as ArrayBuffer)
    return pool.callFor(layout.preset, 'combine', [JSON.stringify(layout), queries, shares], moved)
  }
}
