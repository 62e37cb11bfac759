import { COLUMNS_PER_PAGE, checkWeight, FORMAT } from '@blindkv/shared'
import { ChunkWriter, type RowChunk } from '../rows/chunk.ts'

/** A row's number and a weight of 1 to 255. A column has each row at most once. */
export const entryOf = (row: number, weight: number): number => row * 256 + weight

export interface ScoresMatrix {
  readonly engine: 'scores'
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
  const writer = new ChunkWriter()
  const add = (page: number, column: number, entries: Uint32Array): void => {
    const value = new Uint8Array(entries.buffer, entries.byteOffset, entries.byteLength)
    writer.add({ key: Buffer.from(`${page}\xff${column}`, 'latin1'), value })
  }
  for (let column = 0; column < columns; column++) {
    add(Math.floor(column / COLUMNS_PER_PAGE), column % COLUMNS_PER_PAGE, entriesOf(column))
  }
  for (let page = 0; page < pages; page++) {
    for (let check = 0; check < FORMAT.scores.checksPerPage; check++) {
      add(page, COLUMNS_PER_PAGE + check, Uint32Array.of(entryOf(rows, checkWeight(page, check))))
    }
  }
  return { engine: 'scores', dimensions: { rows: rows + 1, pages }, chunks: writer.finish() }
}
