/** Tells a header from a row of data, by the shape of its cells. */
import { isFilled } from './text.ts'

export const USUAL_NAME =
  /^(?:id|key|name|code|symbol|ticker|sku|iso|isin|value|type|url|ip|hash)$/i
const NO_VALUE = /^(?:|-|n\/?a|nan|null|none)$/i

/** What cells of one kind have in common. Words have no shape: a name is a word too. */
function shapeOf(cell: string): string | undefined {
  const text = cell.slice(0, 200).trim()
  if (/^[-+($€£]*\.?\d[\d\s.,:/()%+eETZ-]*$/.test(text)) return 'number'
  if (/^[0-9a-f-]{16,}(?::\d+)?$/i.test(text)) return 'hash'
  if (/^\S+(?:@|:\/\/)\S+$|^[a-z0-9.-]+\.(?:com|net|org)$/.test(text)) return 'address'
  if (/\d/.test(text))
    return text.replace(/\d+/g, '9').replace(/[a-z]/g, 'a').replace(/[A-Z]/g, 'A')
  return /^[A-Z][A-Z.$-]*$/.test(text) ? 'capitals' : undefined
}

/** False if some cell can only be a name, else true if some is like its column, else undefined. */
export function looksLikeData(
  first: readonly string[],
  below: readonly (readonly string[])[],
): boolean | undefined {
  const rows = below.filter((cells) => cells.some((cell, column) => cell !== first[column]))
  let verdict: true | undefined
  // A data frame's index has no name.
  if (!isFilled(first[0]) && rows.every(([cell]) => isFilled(cell))) return false
  for (const [column, head] of first.slice(0, 100).entries()) {
    if (USUAL_NAME.test(head.trim())) return false
    const cells = rows.map((row) => row[column] ?? '').filter((cell) => !NO_VALUE.test(cell.trim()))
    if (NO_VALUE.test(head.trim()) || cells.length === 0) continue
    const shape = shapeOf(head)
    const shapes = cells.map(shapeOf)
    if (cells.includes(head) || (shape && shapes.includes(shape))) verdict = true
    else if (!/\d/.test(head) && shapes.every(Boolean)) return false
  }
  return verdict
}
