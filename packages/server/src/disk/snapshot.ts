import { existsSync } from 'node:fs'
import { BlindKvError } from '@blindkv/shared'
import type { RowChunk } from '../rows/chunk.ts'
import { CHUNK_BYTES, ROW_HEADER_BYTES, type Row, writeRow } from '../rows/chunk.ts'
import { openDatabase } from './database.ts'
import { Digest, damaged } from './digest.ts'
import { dataFile, isStaged } from './folder.ts'
import { TableReader } from './reader.ts'
import { KIND, readLongRow, recordKey } from './records.ts'
import type { TableLocation } from './types.ts'

const COUNTED_KINDS = [KIND.info, KIND.length, KIND.state, KIND.longRow, KIND.row]

/** Compares the records that a scan meets with those that were written. */
class Tally {
  readonly #table: TableReader
  readonly #digest = new Digest()
  #rows = 0

  constructor(table: TableReader) {
    this.#table = table
  }

  add(kind: number, { key, value }: Required<Row>): void {
    this.#digest.count(kind, key, value)
    // A page that points back up the tree would keep a scan going for ever.
    if (kind >= KIND.longRow && ++this.#rows > this.#table.info.rows) this.check()
  }

  check(): number {
    const { location, info, digest } = this.#table
    const { sum } = this.#digest
    if (this.#rows !== info.rows) {
      throw damaged(location, `${this.#rows} rows were read, and ${info.rows} were written`)
    }
    if (digest !== undefined && digest !== sum) throw damaged(location, 'its digest is wrong')
    return sum
  }
}

/** One version of a table, whatever is written meanwhile. */
export class Snapshot extends TableReader {
  /**
   * Every row once, in chunks of about a megabyte that the caller may keep or transfer.
   * Throws `TABLE_DAMAGED` in place of the last, unless they were the rows that were written.
   */
  *chunks(): Generator<RowChunk> {
    let chunk = Buffer.alloc(0)
    let used = 0
    const tally = new Tally(this)
    for (const kind of COUNTED_KINDS) {
      for (const record of this.range(kind)) {
        tally.add(kind, record)
        if (kind < KIND.longRow) continue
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
    tally.check()
    if (used > 0) yield chunk.subarray(0, used)
  }

  /** Checks every record, and returns their digest. */
  verify(): number {
    const tally = new Tally(this)
    for (const kind of COUNTED_KINDS) {
      for (const record of this.range(kind)) {
        tally.add(kind, record)
        // A scan passes over the keys in the tree's branches, and a write is steered by them.
        if (!this.view(recordKey(kind, record.key))) {
          throw damaged(this.location, 'a record is out of place')
        }
      }
    }
    return tally.check()
  }
}

/** Opens the present version of a live or staged table, from any thread or process. */
export function openSnapshot(location: TableLocation): Snapshot {
  if (!existsSync(location)) {
    throw new BlindKvError('UNKNOWN_TABLE', 'the table was replaced or dropped')
  }
  if (!existsSync(dataFile(location))) throw damaged(location, 'its file is missing')
  // A process shares one LMDB handle for each file, in the mode of its first opening, and a
  // staged table may be installed and written to while this snapshot is open.
  const database = openDatabase(location, { readOnly: !isStaged(location) })
  return new Snapshot(location, database, database.useReadTransaction())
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
