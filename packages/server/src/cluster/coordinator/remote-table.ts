import { BlindKvError, type Manifest, manifestId } from '@blindkv/shared'
import type { NatsConnection } from '@nats-io/transport-node'
import { ownedBuffers } from '../../addon/job.ts'
import type { Pool } from '../../addon/pool.ts'
import { codedError } from '../../errors.ts'
import type { Answerer, PendingLookup } from '../../lookups/answerer.ts'
import { whileOffering } from '../nats/offers.ts'
import { isOvertaken, overtaken, type ShardAnswer, type ShardLookup } from '../shard-calls.ts'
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

/** One layout of a table whose rows are on the workers. */
export class RemoteTable implements Answerer {
  readonly manifest: Manifest
  readonly manifestId: string
  readonly #name: string
  readonly #cluster: Cluster

  constructor(cluster: Cluster, name: string, manifest: Manifest) {
    this.manifest = manifest
    this.manifestId = manifestId(manifest)
    this.#name = name
    this.#cluster = cluster
  }

  /** There is nothing here to keep: the workers refuse a layout that has been replaced. */
  retain(): boolean {
    return true
  }

  release(): void {}

  answer(lookups: readonly PendingLookup[]): Promise<(Uint8Array | BlindKvError)[]> {
    return Promise.all(lookups.map((lookup) => this.#lookUp(lookup).catch(codedError)))
  }

  /** Every shard's answer at one version, which holds every write acknowledged so far. */
  async scatter(lookup?: ShardLookup, signal?: AbortSignal): Promise<Answered[]> {
    const { log, shards, revisions } = this.#cluster
    const { manifestId } = this
    const table = this.#name
    for (let round = 0; round < MOST_ROUNDS; round += 1) {
      const request = { table, manifestId, end: await log.end(), lookup }
      const answers = await shards
        .askAll(this.manifest.layout.shards, 'answer', request, signal)
        .catch((error) => (isOvertaken(error) ? undefined : Promise.reject(error)))
      if (!answers) continue
      if (answers.every((answer) => answer.status === 'answered')) return answers
      await revisions.rearrange(table, { from: manifestId, outgrown: manifestId })
      throw new BlindKvError('STALE_MANIFEST')
    }
    throw overtaken()
  }

  async #lookUp({ client, keyId, queries, count, signal }: PendingLookup): Promise<Uint8Array> {
    const { connection, pool } = this.#cluster
    const { layout } = this.manifest
    const answers = await whileOffering(connection, queries, (offer) =>
      this.scatter({ client, keyId, offer, count }, signal),
    )
    if (layout.shards === 1) return answers[0].part
    // A view would take the whole of NATS's buffer along to the thread.
    const parts = answers.map(({ part }) => new Uint8Array(part))
    const moved = ownedBuffers(parts).add(queries.buffer as ArrayBuffer)
    return pool.callFor(layout.preset, 'combine', [JSON.stringify(layout), queries, parts], moved)
  }
}
