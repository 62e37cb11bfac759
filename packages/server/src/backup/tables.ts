// Tables to a backup's bytes, and back. Neither holds more than a few frames of rows.
import { constants } from 'node:buffer'
import { wholeChunks } from '../rows/chunk.ts'
import type { TableCopy } from '../tables/copy.ts'
import { decodeDescription, encodeDescription } from './description.ts'
import { badBackup, decodeFrames, encodeFrames, FRAME, type Frame } from './frames.ts'

type Tables = Iterable<TableCopy> | AsyncIterable<TableCopy>

const NOTHING = new Uint8Array()

async function* framesOf(tables: Tables): AsyncGenerator<Frame> {
  for await (const table of tables) {
    yield { type: FRAME.description, payload: encodeDescription(table) }
    for await (const payload of table.chunks) yield { type: FRAME.rows, payload }
    yield { type: FRAME.tableEnd, payload: NOTHING }
  }
  yield { type: FRAME.end, payload: NOTHING }
}

export function writeBackup(tables: Tables): AsyncGenerator<Uint8Array> {
  return encodeFrames(framesOf(tables))
}

/** A table's rows can be read until the next table is asked for. They are checked either way. */
export async function* readBackup(stream: AsyncIterable<Uint8Array>): AsyncGenerator<TableCopy> {
  const frames = decodeFrames(stream)
  const next = async (): Promise<Frame> => (await frames.next()).value
  let frame = await next()

  async function* payloads(type: number): AsyncGenerator<Uint8Array> {
    for (; frame.type === type; frame = await next()) yield frame.payload
  }
  async function description(): Promise<Buffer> {
    const pieces: Uint8Array[] = []
    let length = 0
    for await (const piece of payloads(FRAME.description)) {
      length += piece.length
      if (length > constants.MAX_STRING_LENGTH) throw badBackup('has a description over 512 MiB')
      pieces.push(piece)
    }
    return Buffer.concat(pieces)
  }
  async function* rows(): AsyncGenerator<Uint8Array> {
    yield* payloads(FRAME.rows)
    if (frame.type !== FRAME.tableEnd) throw badBackup('has a table with no end')
  }

  for (; frame.type !== FRAME.end; frame = await next()) {
    yield { ...decodeDescription(await description()), chunks: wholeChunks(rows()) }
    for await (const _unread of rows());
  }
}

/** For a backup of one table, as the admin routes carry. Its rows end only if the backup does. */
export async function readOnlyTable(stream: AsyncIterable<Uint8Array>): Promise<TableCopy> {
  const tables = readBackup(stream)
  const { done, value: table } = await tables.next()
  if (done) throw badBackup('holds no table')
  async function* chunks(): AsyncGenerator<Uint8Array> {
    yield* table.chunks
    if (!(await tables.next()).done) throw badBackup('holds several tables: use `blindkv restore`')
  }
  return { ...table, chunks: chunks() }
}
