import { BlindKvError } from '@blindkv/shared'
import { checkRowSize } from './limits.ts'

export const ROW_HEADER_BYTES = 8
export const CHUNK_BYTES = 2 ** 20
const DELETED = 0xffffffff

/**
 * Rows end to end, each `u32le key length, u32le value length, key, value`.
 * A value length of 0xffffffff, with no value, deletes the key.
 */
export type RowChunk = Uint8Array

/** A put, or without a value a delete. */
export interface Row {
  readonly key: Uint8Array
  readonly value?: Uint8Array
}

export function bufferOf(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)
}

/** Bytes as text of one character each, to match or to use as a map's key. */
export const latin1 = (bytes: Uint8Array): string => bufferOf(bytes).toString('latin1')

/** Returns the offset after the row. */
export function writeRow(chunk: Buffer, offset: number, { key, value }: Row): number {
  const valueStart = offset + ROW_HEADER_BYTES + key.length
  chunk.writeUInt32LE(key.length, offset)
  chunk.writeUInt32LE(value?.length ?? DELETED, offset + 4)
  chunk.set(key, offset + ROW_HEADER_BYTES)
  if (!value) return valueStart
  chunk.set(value, valueStart)
  return valueStart + value.length
}

export function encodeRows(rows: readonly Row[]): RowChunk {
  let size = 0
  for (const { key, value } of rows) size += ROW_HEADER_BYTES + key.length + (value?.length ?? 0)
  const chunk = Buffer.alloc(size)
  let offset = 0
  for (const row of rows) offset = writeRow(chunk, offset, row)
  return chunk
}

/** Gathers rows into chunks of the usual size. */
export class ChunkWriter {
  readonly #chunks: RowChunk[] = []
  #rows: Row[] = []
  #bytes = 0

  add(row: Row): void {
    this.#rows.push(row)
    this.#bytes += ROW_HEADER_BYTES + row.key.length + (row.value?.length ?? 0)
    if (this.#bytes >= CHUNK_BYTES) this.finish()
  }

  finish(): RowChunk[] {
    if (this.#rows.length > 0) this.#chunks.push(encodeRows(this.#rows))
    this.#rows = []
    this.#bytes = 0
    return this.#chunks
  }
}

/** Where the row at `offset` ends. Infinity if even its header is cut off. */
function rowEnd(bytes: Buffer, offset: number): number {
  if (offset + ROW_HEADER_BYTES > bytes.length) return Number.POSITIVE_INFINITY
  const keyLength = bytes.readUInt32LE(offset)
  const declared = bytes.readUInt32LE(offset + 4)
  const valueLength = declared === DELETED ? 0 : declared
  checkRowSize(keyLength, valueLength)
  return offset + ROW_HEADER_BYTES + keyLength + valueLength
}

const cutOff = (): BlindKvError => new BlindKvError('BAD_ROWS', 'the last row is cut off')

/** The rows of a chunk, as views into it. */
export function* decodeRows(chunk: RowChunk): Generator<Row> {
  const bytes = bufferOf(chunk)
  for (let offset = 0; offset < bytes.length;) {
    const end = rowEnd(bytes, offset)
    if (end > bytes.length) throw cutOff()
    const keyStart = offset + ROW_HEADER_BYTES
    const valueStart = keyStart + bytes.readUInt32LE(offset)
    const deleted = bytes.readUInt32LE(offset + 4) === DELETED
    yield {
      key: bytes.subarray(keyStart, valueStart),
      value: deleted ? undefined : bytes.subarray(valueStart, end),
    }
    offset = end
  }
}

/** Regroups a stream of rows, cut anywhere, into chunks of whole rows. */
export async function* wholeChunks(stream: AsyncIterable<Uint8Array>): AsyncGenerator<RowChunk> {
  let pieces: Uint8Array[] = []
  let size = 0
  const takeWholeRows = (): RowChunk => {
    const bytes = Buffer.concat(pieces)
    let end = 0
    for (let next = rowEnd(bytes, 0); next <= bytes.length; next = rowEnd(bytes, end)) end = next
    pieces = [Buffer.from(bytes.subarray(end))]
    size = 0
    return bytes.subarray(0, end)
  }
  for await (const piece of stream) {
    pieces.push(piece)
    size += piece.length
    if (size < CHUNK_BYTES) continue
    const chunk = takeWholeRows()
    if (chunk.length > 0) yield chunk
  }
  const last = takeWholeRows()
  if (pieces[0].length > 0) throw cutOff()
  if (last.length > 0) yield last
}
