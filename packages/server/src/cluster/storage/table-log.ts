import { randomUUID } from 'node:crypto'
import { BlindKvError } from '@blindkv/shared'
import type { StoredMsg } from '@nats-io/jetstream'
import { headers } from '@nats-io/transport-node'
import type { RowChunk } from '../../native/addon-types.ts'
import { checkTableName } from '../../store/limits.ts'
import type { Nats } from '../nats/connection.ts'
import {
  ensureStream,
  isApiError,
  listSubjects,
  patiently,
  tableOf,
  tokenOf,
} from '../nats/streams.ts'
import { type Blob, Blobs, PIECE_BYTES } from './blobs.ts'
import { CLUSTER_FORMAT, type Definition, type Head, ownerOf } from './definition.ts'

const STREAM = 'BLINDKV_LOG'
const GENERATION = 'Blindkv-Generation'
const BLOB = 'Blindkv-Blob'
const WRONG_LAST_SEQUENCE = 10071

const definitions = (token: string): string => `blindkv.log.${token}.definition`
const writes = (token: string): string => `blindkv.log.${token}.write`

export interface LoggedWrite {
  readonly sequence: number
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
  async latestVersion(): Promise<number> {
    return (await patiently(() => this.#nats.manager.streams.info(STREAM))).state.last_seq
  }

  /** Dropped tables too. */
  async names(): Promise<string[]> {
    const subjects = await listSubjects(this.#nats, STREAM, definitions('*'))
    return subjects.map((subject) => tableOf(subject.split('.')[2])).sort()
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
    const options = { msgID: randomUUID(), expect: { lastSubjectSequence: head.sequence } }
    const taken = await patiently(() =>
      this.#nats.stream.publish(definitions(tokenOf(name)), payload, options).then(
        () => true,
        (error) => (isApiError(error, WRONG_LAST_SEQUENCE) ? false : Promise.reject(error)),
      ),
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
    const options = { msgID: randomUUID(), headers: head }
    const subject = writes(tokenOf(definition.name))
    return (
      await patiently(() => this.#nats.stream.publish(subject, long ? undefined : rows, options))
    ).seq
  }

  /** The writes in (`after`, `through`]. They are all of them only if `stillHolds` says so next. */
  async *read(definition: Definition, after: number, through: number): AsyncGenerator<LoggedWrite> {
    const subject = writes(tokenOf(definition.name))
    for (let sequence = after; sequence < through; ) {
      const message = await this.#get({ seq: sequence + 1, next_by_subj: subject })
      if (!message || message.seq > through) return
      sequence = message.seq
      if (message.header.get(GENERATION) !== definition.generation) continue
      const pointer = message.header.get(BLOB)
      const blob: Blob | undefined = pointer ? JSON.parse(pointer) : undefined
      const rows = blob ? await this.blobs.readWhole(blob) : message.data
      yield { sequence, rows, blobId: blob?.id }
    }
  }

  /** Whether no write of this generation after `after` has been trimmed away. */
  async stillHolds({ name, generation }: Definition, after: number): Promise<boolean> {
    const { definition } = await this.head(name)
    return definition?.generation === generation && definition.logStart <= after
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
  #get(
    query: { last_by_subj: string } | { seq: number; next_by_subj: string },
  ): Promise<StoredMsg | null> {
    return patiently(() => this.#nats.manager.streams.getMessage(STREAM, query))
  }
}
