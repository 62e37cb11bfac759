import { existsSync } from 'node:fs'
import { BlindKvError } from '@blindkv/shared'
import type { RowChunk } from '../native/addon-types.ts'
import { openDatabase } from './database.ts'
import { dataFile, isStaged } from './folder.ts'
import { Reader } from './reader.ts'
import { KIND, readLongRow } from './records.ts'
import { CHUNK_BYTES, ROW_HEADER_BYTES, writeRow } from './row-chunk.ts'
import type { Snapshot, TableLocation } from './types.ts'

class TableSnapshot extends Reader implements Snapshot {
  *chunks(): Generator<RowChunk> {
    let chunk = Buffer.alloc(0)
    let used = 0
    for (const kind of [KIND.longRow, KIND.row]) {
      for (const record of this.range(kind)) {
        const row = kind === KIND.row ? record : readLongRow(record.value)
        const size = ROW_HEADER_BYTES + row.key.length + row.value.length
        if (used + size <= chunk.length) {
          used = writeRow(chunk, used, row)
          continue
        }
        const full = chunk.subarray(0, used)
        // The row is copied before the caller runs, since any other read overwrites it.
        chunk = Buffer.alloc(Math.max(CHUNK_BYTES, size))
        used = writeRow(chunk, 0, row)
        if (full.length > 0) yield full
      }
    }
    if (used > 0) yield chunk.subarray(0, used)
  }
}

/** Opens the present version of a live or staged table, from any thread or process. */
export function openSnapshot(location: TableLocation): Snapshot {
  if (!existsSync(dataFile(location))) {
    throw new BlindKvError('UNKNOWN_TABLE', 'the table was replaced or dropped')
  }
  // A process shares one LMDB handle for each file, in the mode of its first opening, and a
  // staged table may be installed and written to while this snapshot is open.
  const database = openDatabase(location, { readOnly: !isStaged(location) })
  return new TableSnapshot(location, database, database.useReadTransaction())
}

export async function withSnapshot<T>(
  location: TableLocation,
  use: (snapshot: Snapshot) => T | Promise<T>,
): Promise<T> {
  const snapshot = openSnapshot(location)
  try {
    return await use(snapshot)
  } finally {
    await snapshot.close()
  }
}
