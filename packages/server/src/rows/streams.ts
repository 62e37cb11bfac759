/** Streams of row chunks. */
import type { RowChunk } from './chunk.ts'
import { CHUNK_BYTES, encodeRows, ROW_HEADER_BYTES, type Row } from './chunk.ts'

export type Chunks = Iterable<RowChunk> | AsyncIterable<RowChunk>

/** Changes one chunk at a time, while the next is produced and the one before is consumed. */
export async function* mapChunks<T>(
  chunks: Chunks,
  change: (rows: RowChunk) => Promise<T>,
): AsyncGenerator<T> {
  let changing: Promise<T> | undefined
  for await (const chunk of chunks) {
    const changed = changing ? [await changing] : []
    changing = change(chunk)
    // A failure is reported by the next await, and must not count as unhandled until then.
    changing.catch(() => {})
    yield* changed
  }
  if (changing) yield await changing
}

export async function forEachChunk(
  chunks: Chunks,
  consume: (rows: RowChunk) => Promise<void>,
): Promise<void> {
  for await (const _ of mapChunks(chunks, consume));
}

export async function* chunkRows(
  source: Iterable<Row> | AsyncIterable<Row>,
): AsyncGenerator<RowChunk> {
  let rows: Row[] = []
  let bytes = 0
  for await (const row of source) {
    rows.push(row)
    bytes += ROW_HEADER_BYTES + row.key.length + (row.value?.length ?? 0)
    if (bytes < CHUNK_BYTES) continue
    yield encodeRows(rows)
    rows = []
    bytes = 0
  }
  if (rows.length > 0) yield encodeRows(rows)
}
