import { BlindKvError, type ErrorBody, type Manifest, manifestId } from '@blindkv/shared'
import { codedError, TryLater } from '../../errors.ts'
import type { Answerer, PendingLookup } from '../../lookup/answerer.ts'
import { ownedBuffers } from '../../pool/job.ts'
import type { Pool } from '../../pool/pool.ts'
import type { ShardAnswer } from '../shard-calls.ts'
import type { TableLog } from '../storage/table-log.ts'
import type { Revisions } from './revisions.ts'
import type { Shards } from './shards.ts'

const MOST_ROUNDS = 20

/** What the parts of one coordinator share. */
export interface Cluster {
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
  hold(): boolean {
    return true
  }

  letGo(): void {}

  async answer(lookups: readonly PendingLookup[]): Promise<(Uint8Array | BlindKvError)[]> {
    const answers = await this.scatter(lookups)
    return Promise.all(
      lookups.map(({ queries }, index) =>
        this.#combine(
          queries,
          answers.map(({ parts }) => parts[index]),
        ).catch(codedError),
      ),
    )
  }

  /** Every shard's answer at one version, which holds every write acknowledged so far. */
  async scatter(pending: readonly PendingLookup[]): Promise<Answered[]> {
    const { log, shards, revisions } = this.#cluster
    const { manifestId } = this
    const table = this.#name
    const lookups = pending.map(({ signal: _, ...lookup }) => lookup)
    const signal = whenAllAbort(pending.map((lookup) => lookup.signal))
    for (let round = 0; round < MOST_ROUNDS; round += 1) {
      const request = { table, manifestId, end: await log.end(), lookups }
      const answers = await shards.askAll(this.manifest.layout.shards, 'answer', request, signal)
      if (answers.every((answer) => answer.status === 'answered')) return answers
      if (answers.some(({ status }) => status === 'outgrown')) {
        await revisions.rearrange(table, { from: manifestId, outgrown: manifestId })
        throw new BlindKvError('STALE_MANIFEST')
      }
    }
    throw new TryLater('BUSY', 'writes keep overtaking this lookup', 0)
  }

  async #combine(queries: Uint8Array, parts: (Uint8Array | ErrorBody)[]): Promise<Uint8Array> {
    const { layout } = this.manifest
    const replies = parts.map((part) => {
      if (part instanceof Uint8Array) return part
      throw new BlindKvError(part.code, part.message)
    })
    if (layout.shards === 1) return replies[0]
    // A view would take the whole message along to the thread, once for each lookup in it.
    const copies = replies.map((part) => new Uint8Array(part))
    const { pool } = this.#cluster
    const moved = ownedBuffers(copies).add(queries.buffer as ArrayBuffer)
    return pool.callFor(layout.preset, 'combine', [JSON.stringify(layout), queries, copies], moved)
  }
}

function whenAllAbort(signals: readonly AbortSignal[]): AbortSignal {
  const all = new AbortController()
  const check = (): void => {
    if (signals.every(({ aborted }) => aborted)) all.abort()
  }
  for (const signal of signals) signal.addEventListener('abort', check)
  return all.signal
}
