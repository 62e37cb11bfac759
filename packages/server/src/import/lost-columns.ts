/** Compares the columns of a live table with those of its replacement. */
import type { RowChunk } from '../native/addon-types.ts'
import { bufferOf, decodeRows } from '../store/row-chunk.ts'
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

/** A table's columns are the members of its values, if those are JSON objects. */
export async function columnsOf(
  chunks: AsyncIterable<RowChunk> | Iterable<RowChunk>,
): Promise<Columns> {
  const rows: { key: string; object: Record<string, unknown> }[] = []
  for await (const chunk of chunks) {
    for (const { key, value } of decodeRows(chunk)) {
      const row = { key: bufferOf(key).toString(), object: objectIn(value) }
      if (rows.push(row) === SAMPLE_ROWS) break
    }
    if (rows.length > 0) break
  }
  // A few rows may have been written by hand since the last import.
  const inMost = (has: (row: (typeof rows)[0]) => boolean): boolean =>
    rows.filter(has).length > 0.9 * rows.length
  const ever = new Set(rows.flatMap(({ object }) => Object.keys(object)))
  const usual = [...ever].filter((name) => inMost(({ object }) => Object.hasOwn(object, name)))
  const spells = (cell: unknown, key: string): boolean =>
    typeof cell !== 'object' && `${cell}`.toUpperCase() === key.toUpperCase()
  const keys = usual.filter((name) => inMost(({ key, object }) => spells(object[name], key)))
  return { usual, ever, keys }
}

export function lostColumns(before: Columns, after: Columns): string[] {
  const lost = before.usual.filter((name) => !after.ever.has(name))
  if (lost.length > 0) return [`its rows would lose the columns ${listNames(lost)}`]
  const isRekeyed = after.keys.length > 0 && !after.keys.some((name) => before.keys.includes(name))
  if (before.keys.length === 0 || !isRekeyed) return []
  return [`its key would be ${listNames(after.keys)} in place of ${listNames(before.keys)}`]
}
