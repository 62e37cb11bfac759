import { BlindKvError } from '@blindkv/shared'
import type { RowChunk } from '../../rows/chunk.ts'
import { decodeRows, encodeRows, latin1, type Row, wholeChunks } from '../../rows/chunk.ts'
import { chunkRows } from '../../rows/streams.ts'
import type { Definition } from './definition.ts'
import type { TableLog } from './table-log.ts'

/** A table at one version: its snapshot with the log's later writes laid over it. */
interface Merge {
  /** Whether it differs from the snapshot at all. */
  readonly changed: boolean
  readonly writeBlobs: readonly string[]
  chunks(): AsyncIterable<RowChunk>
}

/** Holds the log's writes in memory, which is why the log is kept short, and streams the rest. */
export async function mergeTable(
  log: TableLog,
  definition: Definition,
  version: number,
): Promise<Merge> {
  const written = new Map<string, Row>()
  const writeBlobs: string[] = []
  let changed = false
  for await (const { rows, blobId } of log.read(definition, definition.snapshotVersion, version)) {
    changed = true
    for (const row of decodeRows(rows)) written.set(latin1(row.key), row)
    if (blobId) writeBlobs.push(blobId)
  }
  if (!(await log.stillHolds(definition, definition.snapshotVersion)))
    throw new BlindKvError('SUPERSEDED')

  async function* chunks(): AsyncGenerator<RowChunk> {
    for await (const chunk of wholeChunks(log.blobs.read(definition.snapshot))) {
      if (!changed) yield chunk
      else yield encodeRows([...decodeRows(chunk)].filter(({ key }) => !written.has(latin1(key))))
    }
    yield* chunkRows([...written.values()].filter(({ value }) => value))
  }
  return { changed, writeBlobs, chunks }
}
