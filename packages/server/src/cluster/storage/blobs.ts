import { randomUUID } from 'node:crypto'
import { BlindKvError } from '@blindkv/shared'
import { hasCode } from '../../errors.ts'
import type { Nats } from '../nats/connection.ts'
import { ensureStream, listSubjects, store, withRetries } from '../nats/streams.ts'

const STREAM = 'BLINDKV_BLOBS'
const PREFIX = 'blindkv.blob'
export const PIECE_BYTES = 2 ** 19

/** Bytes of any length in JetStream. The identifier is `<owner>.<time of creation>-<random>`. */
export interface Blob {
  readonly id: string
  readonly firstSequence: number
  readonly pieces: number
  readonly bytes: number
}

const MOST_READS = 5

/** Starts a read again, from the newest definition, if the one that it began with is replaced. */
export async function whileSuperseded<T>(read: () => Promise<T>): Promise<T> {
  for (let reads = 1; ; reads += 1) {
    try {
      return await read()
    } catch (error) {
      if (reads === MOST_READS || !hasCode(error, 'SUPERSEDED')) throw error
    }
  }
}

export const createdAt = (id: string): number =>
  Number.parseInt(id.slice(id.lastIndexOf('.') + 1), 10)

/**
 * Holds snapshots. NATS's object store would push a whole snapshot into a reader's memory, so
 * these are read a piece at a time.
 */
export class Blobs {
  readonly #nats: Nats

  private constructor(nats: Nats) {
    this.#nats = nats
  }

  static async open(nats: Nats): Promise<Blobs> {
    await ensureStream(nats, { name: STREAM, subjects: [`${PREFIX}.>`], allow_direct: true })
    return new Blobs(nats)
  }

  async put(
    owner: string,
    source: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  ): Promise<Blob> {
    const blob = {
      id: `${owner}.${Date.now()}-${randomUUID()}`,
      firstSequence: 0,
      pieces: 0,
      bytes: 0,
    }
    try {
      for await (const bytes of source) {
        for (let offset = 0; offset < bytes.length; offset += PIECE_BYTES) {
          const piece = bytes.subarray(offset, offset + PIECE_BYTES)
          const sequence = await store(this.#nats, `${PREFIX}.${blob.id}`, piece)
          blob.firstSequence ||= sequence
          blob.pieces += 1
        }
        blob.bytes += bytes.length
      }
      return blob
    } catch (error) {
      await this.remove([blob.id])
      throw error
    }
  }

  /** Throws if the blob is removed meanwhile. */
  async *read({ id, firstSequence, pieces }: Blob): AsyncGenerator<Uint8Array> {
    const { direct, streams } = this.#nats.manager
    let seq = firstSequence
    for (let count = 0; count < pieces; count += 1) {
      const query = { seq, next_by_subj: `${PREFIX}.${id}` }
      // A direct read is quicker, but may reach a replica that lags. The leader has the last word.
      const message = await withRetries(
        async () => (await direct.getMessage(STREAM, query)) ?? streams.getMessage(STREAM, query),
      )
      if (!message) throw new BlindKvError('SUPERSEDED')
      seq = message.seq + 1
      yield message.data
    }
  }

  async readWhole(blob: Blob): Promise<Buffer> {
    const pieces: Uint8Array[] = []
    for await (const piece of this.read(blob)) pieces.push(piece)
    return Buffer.concat(pieces)
  }

  async list(owners = '>'): Promise<string[]> {
    const subjects = await listSubjects(this.#nats, STREAM, `${PREFIX}.${owners}`)
    return subjects.map((subject) => subject.slice(PREFIX.length + 1))
  }

  /** Never fails: what stays behind is swept up later. */
  async remove(ids: readonly string[]): Promise<void> {
    for (const id of ids) {
      await this.#nats.manager.streams.purge(STREAM, { filter: `${PREFIX}.${id}` }).catch(() => {})
    }
  }
}
