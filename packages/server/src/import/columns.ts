import { quote } from './text.ts'
import type { ReadOptions } from './types.ts'

/** Normalising takes time in the square of the length. */
const LONGEST_NAME = 1024

const loosely = (name: string): string =>
  name
    .slice(0, LONGEST_NAME)
    .normalize('NFC')
    .toLowerCase()
    .replace(/[\s_-]+/g, '')

export const namedColumns = ({ key, value = [] }: ReadOptions): readonly string[] =>
  key === undefined ? value : [key, ...value]

/** Where a name stands: spelt exactly if it ever is, and otherwise in any case and spacing. */
export function matchingColumns(names: readonly string[], wanted: string): number[] {
  const positions = names.map((_, position) => position)
  const exact = positions.filter((position) => names[position] === wanted)
  if (exact.length > 0) return exact
  return positions.filter((position) => loosely(names[position]) === loosely(wanted))
}

export function listNames(names: readonly string[]): string {
  const shown = names.slice(0, 30).map((name) => quote(name))
  return shown.join(', ') + (names.length > shown.length ? ', …' : '')
}

/** The position of a column, or the reason why there is none. */
export function findColumn(names: readonly string[], wanted: string): number | string {
  const matches = matchingColumns(names, wanted)
  if (matches.length === 1) return matches[0]
  if (matches.length > 1) return `${matches.length} columns are named ${quote(wanted)}`
  return `no column is named ${quote(wanted)} (found ${listNames(names) || 'none'})`
}
