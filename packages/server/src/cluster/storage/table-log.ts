import { BlindKvError } from '@blindkv/shared'
import type { StoredMsg } from '@nats-io/jetstream'
import { headers } from '@nats-io/transport-node'
import type { RowChunk } from '../../rows/chunk.ts'
import { checkTableName } from '../../rows/limits.ts'
import type { Nats } from '../nats/connection.ts'
import {
  ensureStream,
  isApiError,
  listSubjects,
  store,
  tableOf,
  tokenOf,
  WRONG_LAST_SEQUENCE,
  withRetries,
} from '../nats/streams.ts'
import { type Blob, Blobs, PIECE_BYTES } from './blobs.ts'
import { blobsOf, CLUSTER_FORMAT, type Definition, type Head, ownerOf } from './definition.ts'

const STREAM = 'BLINDKV_LOG'
const GENERATION = 'Blindkv-Generation'
const BLOB = 'Blindkv-Blob'
const MESSAGE_ID = 'Nats-Msg-Id'

const definitions = (token: string): string => `blindkv.log.${token}.definition`
const workers = (shard: number): string => `blindkv.log.${shard}.worker`
const writes = (token: string): string => `blindkv.log.${token}.write`

/** Where the log ended at some moment. */
export interface LogEnd {
  readonly version: number
  /** JetStream gives out numbers again after it loses its tail, but never with the same time. */
  readonly stamp: string
}

export interface WriteMark {
  readonly sequence: number
  readonly id: string
}

export interface LoggedWrite extends WriteMark {
  readonly rows: RowChunk
  /** The blob that holds the rows, if they are too long for the log. */
  readonly blobId?: string
}

/** One ordered stream of every table's definitions and writes. A version is a place in it. */
export class TableLog {
  readonly blobs: Blobs
  readonly #nats: Nats

  private constructor(nats: Nats, blobs: Blobs) {
    this.#nats = nats
    this.blobs = blobs
  }

  static async open(nats: Nats): Promise<TableLog> {
    await ensureStream(nats, { name: STREAM, subjects: ['blindkv.log.>'] })
    return new TableLog(nats, await Blobs.open(nats))
  }

  /** No acknowledged change comes after this. */
  async end(): Promise<LogEnd> {
    const { state } = await withRetries(() => this.#nats.manager.streams.info(STREAM))
    return { version: state.last_seq, stamp: `${state.last_seq} ${state.last_ts}` }
  }

  async latestVersion(): Promise<number> {
    return (await this.end()).version
  }

  /** By name. */
  async definitions(): Promise<Definition[]> {
    const subjects = await listSubjects(this.#nats, STREAM, definitions('*'))
    const names = subjects.map((subject) => tableOf(subject.split('.')[2])).sort()
    const heads = await Promise.all(names.map((name) => this.head(name)))
    return heads.flatMap(({ definition }) => definition ?? [])
  }

  async head(name: string): Promise<Head> {
    checkTableName(name)
    const message = await this.#get({ last_by_subj: definitions(tokenOf(name)) })
    if (!message) return { sequence: 0 }
    const { format, definition } = message.json<{ format: number; definition?: Definition }>()
    if (format <= CLUSTER_FORMAT) return { sequence: message.seq, definition }
    throw new BlindKvError('DATA_FOLDER_TOO_NEW', `a later release of blindkv wrote table ${name}`)
  }

  /** Puts a definition, or a drop, in place of `head`. False if another got there first. */
  async define(name: string, head: Head, definition?: Definition): Promise<boolean> {
    const payload = JSON.stringify({ format: CLUSTER_FORMAT, definition })
    const expect = { lastSubjectSequence: head.sequence }
    const taken = await store(this.#nats, definitions(tokenOf(name)), payload, { expect }).then(
      () => true,
      (error) => (isApiError(error, WRONG_LAST_SEQUENCE) ? false : Promise.reject(error)),
    )
    // If an answer was lost and the message sent again, what got there first is this very one.
    return taken || (await this.head(name)).definition?.details.id === definition?.details.id
  }

  /** Resolves to the write's version, once JetStream has stored it. */
  async append(definition: Definition, rows: RowChunk): Promise<number> {
    const head = headers()
    head.set(GENERATION, definition.generation)
    const long = rows.length > PIECE_BYTES
    if (long)
      head.set(BLOB, JSON.stringify(await this.blobs.put(ownerOf(definition, 'write'), [rows])))
    const subject = writes(tokenOf(definition.name))
    return store(this.#nats, subject, long ? undefined : rows, { headers: head })
  }

  /** The writes in (`after`, `through`]. They are all of them only if `stillHolds` says so next. */
  async *read(definition: Definition, after: number, through: number): AsyncGenerator<LoggedWrite> {
    const subject = writes(tokenOf(definition.name))
    for (let sequence = after; sequence < through;) {
      const query = { seq: sequence + 1, next_by_subj: subject }
      let attempts = 0
      const message = await withRetries(() => {
        // The log that comes back may have lost the writes that were read so far.
        if (++attempts > 1 && sequence > after) throw new BlindKvError('SUPERSEDED')
        return this.#nats.manager.streams.getMessage(STREAM, query)
      })
      if (!message || message.seq > through) return
      sequence = message.seq
      if (message.header.get(GENERATION) !== definition.generation) continue
      const pointer = message.header.get(BLOB)
      const blob: Blob | undefined = pointer ? JSON.parse(pointer) : undefined
      const rows = blob ? await this.blobs.readWhole(blob) : message.data
      yield { sequence, id: message.header.get(MESSAGE_ID), rows, blobId: blob?.id }
    }
  }

  /** The time of the last write or replacement. A trim always leaves the last write in the log. */
  async changedAt({ name, generation, createdAt }: Definition): Promise<number | undefined> {
    const last = await this.#get({ last_by_subj: writes(tokenOf(name)) })
    return last?.header.get(GENERATION) === generation ? last.time.getTime() : createdAt
  }

  /** Whether no write of this generation after `after` has been trimmed away. */
  async stillHolds({ name, generation }: Definition, after: number): Promise<boolean> {
    const { definition } = await this.head(name)
    return definition?.generation === generation && definition.logStart <= after
  }

  /**
   * Whether the table still goes on from this snapshot and the writes up to `last`: none has been
   * lost, and none that follows has been trimmed away.
   */
  async goesOnFrom({ name, generation, snapshot }: Definition, last?: WriteMark): Promise<boolean> {
    const { definition } = await this.head(name)
    if (definition?.generation !== generation) return false
    if (!last) return blobsOf(definition).includes(snapshot.id)
    const message = await this.#get({ seq: last.sequence })
    return definition.logStart < last.sequence && message?.header.get(MESSAGE_ID) === last.id
  }

  /** The memory for tables of the shard's worker that started last, if any ever has. */
  async workerMemory(shard: number): Promise<number | undefined> {
    return (await this.#get({ last_by_subj: workers(shard) }))?.json<number>()
  }

  async setWorkerMemory(shard: number, bytes: number): Promise<void> {
    if ((await this.workerMemory(shard)) === bytes) return
    await store(this.#nats, workers(shard), JSON.stringify(bytes))
  }

  /** Deletes writes up to `through`, and all definitions but the last. A later trim makes up for a failed one. */
  async trim(name: string, through: number): Promise<void> {
    const { streams } = this.#nats.manager
    await Promise.allSettled([
      // JetStream reads a sequence number of 1 as "everything".
      through > 0 && streams.purge(STREAM, { filter: writes(tokenOf(name)), seq: through + 1 }),
      streams.purge(STREAM, { filter: definitions(tokenOf(name)), keep: 1 }),
    ])
  }

  /** The stream's leader answers, so the result is never stale. */
  #get(query: { last_by_subj: string } | { seq: number }): Promise<StoredMsg | null> {
    return withRetries(() => this.#nats.manager.streams.getMessage(STREAM, query))
  }
}
