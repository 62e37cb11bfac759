import { decodeRows, type RowChunk } from './chunk.ts'

/** `[value length, rows]`, by rising length. A layout is planned from this alone. */
export type LengthHistogram = [length: number, rows: number][]

/** Adds the puts among `rows` to counts by value length. */
export function countLengths(counts: Map<number, number>, rows: RowChunk): void {
  for (const { value } of decodeRows(rows)) {
    if (value) counts.set(value.length, (counts.get(value.length) ?? 0) + 1)
  }
}

export function sortedLengths(counts: Map<number, number>): LengthHistogram {
  return [...counts].sort(([a], [b]) => a - b)
}

export function lengthsOf(...chunks: RowChunk[]): LengthHistogram {
  const counts = new Map<number, number>()
  for (const chunk of chunks) countLengths(counts, chunk)
  return sortedLengths(counts)
}

/** With a batch's lengths, an upper bound: as if none of its puts replaced a row. */
export function addLengths(first: LengthHistogram, second: LengthHistogram): LengthHistogram {
  const counts = new Map(first)
  for (const [length, rows] of second) counts.set(length, (counts.get(length) ?? 0) + rows)
  return sortedLengths(counts)
}
