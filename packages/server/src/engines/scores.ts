import { COLUMNS_PER_PAGE, checkWeight, FORMAT } from '@blindkv/shared'
import type { Row, RowChunk } from '../rows/chunk.ts'
import { CHUNK_BYTES, encodeRows } from '../rows/chunk.ts'

/** A row's number and a weight of 1 to 255. A column has each row at most once. */
export const entryOf = (row: number, weight: number): number => row * 256 + weight

export interface ScoresMatrix {
  readonly dimensions: { readonly rows: number; readonly pages: number }
  readonly chunks: RowChunk[]
}

/** Stores columns of entries as the scores engine takes them, with each page's checks. */
export function scoresMatrix(
  rows: number,
  columns: number,
  entriesOf: (column: number) => Uint32Array,
): ScoresMatrix {
  const pages = Math.max(1, Math.ceil(columns / COLUMNS_PER_PAGE))
  const chunks: RowChunk[] = []
  let pending: Row[] = []
  let bytes = 0
  const add = (page: number, column: number, entries: Uint32Array): void => {
    const value = new Uint8Array(entries.buffer, entries.byteOffset, entries.byteLength)
    pending.push({ key: Buffer.from(`${page}\xff${column}`, 'latin1'), value })
    bytes += value.length + 16
    if (bytes < CHUNK_BYTES) return
    chunks.push(encodeRows(pending))
    ;[pending, bytes] = [[], 0]
  }
  for (let column = 0; column < columns; column++) {
    add(Math.floor(column / COLUMNS_PER_PAGE), column % COLUMNS_PER_PAGE, entriesOf(column))
  }
  for (let page = 0; page < pages; page++) {
    for (let check = 0; check < FORMAT.scores.checksPerPage; check++) {
      add(page, COLUMNS_PER_PAGE + check, Uint32Array.of(entryOf(rows, checkWeight(page, check))))
    }
  }
  return { dimensions: { rows: rows + 1, pages }, chunks: [...chunks, encodeRows(pending)] }
}
