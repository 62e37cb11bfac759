/** Compares the columns of a live table with those of its replacement. */
import type { RowChunk } from '../rows/chunk.ts'
import { bufferOf, decodeRows } from '../rows/chunk.ts'
import { listNames } from './columns.ts'

const SAMPLE_ROWS = 1000

export interface Columns {
  /** In nearly all of the first rows. */
  readonly usual: readonly string[]
  /** In any of them. */
  readonly ever: ReadonlySet<string>
  /** Those that repeat the key. */
  readonly keys: readonly string[]
}

function objectIn(value: Uint8Array | undefined): Record<string, unknown> {
  try {
    return value?.[0] === 0x7b ? JSON.parse(bufferOf(value).toString()) : {}
  } catch {
    return {}
  }
}

const tally = (counts: Map<string, number>, name: string): unknown =>
  counts.set(name, (counts.get(name) ?? 0) + 1)

/** A table's columns are the members of its values, if those are JSON objects. */
export async function columnsOf(
  chunks: AsyncIterable<RowChunk> | Iterable<RowChunk>,
): Promise<Columns> {
  const present = new Map<string, number>()
  const spellingKey = new Map<string, number>()
  let rows = 0
  for await (const chunk of chunks) {
    for (const { key, value } of decodeRows(chunk)) {
      const keyText = bufferOf(key).toString().toUpperCase()
      for (const [name, cell] of Object.entries(objectIn(value))) {
        tally(present, name)
        if (typeof cell !== 'object' && `${cell}`.toUpperCase() === keyText)
          tally(spellingKey, name)
      }
      if (++rows === SAMPLE_ROWS) break
    }
    if (rows > 0) break
  }
  // A few rows may have been written by hand since the last import.
  const inMost = (counts: Map<string, number>): string[] =>
    [...counts].filter(([, count]) => count > 0.9 * rows).map(([name]) => name)
  return { usual: inMost(present), ever: new Set(present.keys()), keys: inMost(spellingKey) }
}

export function lostColumns(before: Columns, after: Columns): string[] {
  const lost = before.usual.filter((name) => !after.ever.has(name))
  if (lost.length > 0) return [`its rows would lose the columns ${listNames(lost)}`]
  const isRekeyed = after.keys.length > 0 && !after.keys.some((name) => before.keys.includes(name))
  if (before.keys.length === 0 || !isRekeyed) return []
  return [`its key would be ${listNames(after.keys)} in place of ${listNames(before.keys)}`]
}
