import { quote } from './text.ts'

const loosely = (name: string): string =>
  name
    .normalize('NFC')
    .toLowerCase()
    .replace(/[\s_-]+/g, '')

/** Where a name stands: spelt exactly if it ever is, and otherwise in any case and spacing. */
export function matchingColumns(names: readonly string[], wanted: string): number[] {
  const positions = names.map((_, position) => position)
  const exact = positions.filter((position) => names[position] === wanted)
  if (exact.length > 0) return exact
  return positions.filter((position) => loosely(names[position]) === loosely(wanted))
}

/** The position of a column, or the reason why there is none. */
export function findColumn(names: readonly string[], wanted: string): number | string {
  const matches = matchingColumns(names, wanted)
  if (matches.length === 1) return matches[0]
  if (matches.length > 1) return `${matches.length} columns are named ${quote(wanted)}`
  const shown = names.slice(0, 30).map(quote).join(', ')
  return `no column is named ${quote(wanted)} (found ${shown || 'none'})`
}
