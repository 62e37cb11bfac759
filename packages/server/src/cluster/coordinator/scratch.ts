// Whole tables pass through a coordinator's temporary folder.
import { randomUUID } from 'node:crypto'
import { open } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { storageError } from '../../disk/database.ts'
import { remove } from '../../disk/folder.ts'
import { unknownTable } from '../../disk/store.ts'
import { CHUNK_BYTES, wholeChunks } from '../../rows/chunk.ts'
import type { OpenCopy } from '../../tables/copy.ts'
import { whileSuperseded } from '../storage/blobs.ts'
import { readDetails } from '../storage/definition.ts'
import { mergeTable } from '../storage/merge.ts'
import type { TableLog } from '../storage/table-log.ts'

export const scratchPath = (): string => join(tmpdir(), `blindkv-${randomUUID()}`)

async function copyOnce(log: TableLog, name: string): Promise<OpenCopy> {
  const takenAt = new Date().toISOString()
  const acknowledged = await log.latestVersion()
  const { sequence, definition } = await log.head(name)
  if (!definition) throw unknownTable(name)
  const { state } = await readDetails(log.blobs, definition)
  // This definition is the one in force at that version, so no row is later than a missed revocation.
  const merge = await mergeTable(log, definition, Math.max(acknowledged, sequence))

  await using owned = new AsyncDisposableStack()
  const path = scratchPath()
  const file = owned.use(await open(path, 'wx+', 0o600))
  // A file with no name is freed however the process ends.
  await remove(path)
  for await (const chunk of merge.chunks()) await file.appendFile(chunk)
  const chunks = wholeChunks(file.createReadStream({ start: 0, highWaterMark: CHUNK_BYTES }))
  const kept = owned.move()
  const { settings } = definition
  return {
    name,
    takenAt,
    settings,
    state,
    chunks,
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  }
}

/** Snapshots are deleted as the table moves on, so a reader gets a file and may take its time. */
export function copyFromLog(log: TableLog, name: string): Promise<OpenCopy> {
  return whileSuperseded(() => copyOnce(log, name)).catch((error) => {
    throw storageError(error)
  })
}
