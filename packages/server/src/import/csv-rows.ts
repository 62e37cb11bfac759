/** Cuts CSV into rows of cells. Papa Parse does it, once the text is in the one form it knows. */
import Papa from 'papaparse'
import { brokenAt, LINE_BREAK, LONGEST_ROW } from './text.ts'
import type { Text } from './types.ts'

export interface CsvSyntax {
  readonly separator: string
  /** Spaces around separators are not part of the cells. */
  readonly padded: boolean
}

export interface CsvRow {
  readonly cells: string[]
  /** The first of its lines. */
  readonly line: number
  /** Set if its quotes do not pair up. Its cells may then have swallowed later rows. */
  readonly fault?: 'open' | 'stray'
}

export const OPEN_QUOTE = 'a quote is opened and never closed'

const literally = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|-]/g, '\\$&')

/** Line breaks of each kind and, in a padded file, separators, with the padding of both. */
function boundaryPattern({ separator, padded }: CsvSyntax): RegExp {
  if (!padded) return LINE_BREAK
  const space = separator === '\t' ? ' ' : '[ \\t]'
  const before = `(?:(?<!${space})${space}+)?`
  return new RegExp(`${before}(?:${literally(separator)}|${LINE_BREAK.source})${space}*`, 'g')
}

/** Quotes each cell such as `"Weird Al" Yankovic`. No well-formed row holds one, even in a cell. */
function quoteStrayCells(text: string, separator: string): string {
  const end = `\\n${literally(separator)}`
  const cell = `(?<=\\n|${literally(separator)})"[^"${end}]+"(?!"| *[${end}])[^${end}]+`
  return text.replace(new RegExp(cell, 'g'), (stray) => `"${stray.replaceAll('"', '""')}"`)
}

function parse(text: string, delimiter: string): Papa.ParseResult<string[]> {
  const options = { delimiter, newline: '\n' } as const
  const result = Papa.parse<string[]>(text, options)
  if (!result.errors.some(({ code }) => code === 'InvalidQuotes')) return result
  return Papa.parse<string[]>(quoteStrayCells(text, delimiter), options)
}

/** The rows of a text that starts at `firstLine`. A line break at its end leaves an empty row. */
export function splitRows(text: string, syntax: CsvSyntax, firstLine = 1): CsvRow[] {
  const boundary = boundaryPattern(syntax)
  const originals: string[] = []
  // With a line break in front, the first row is like any other.
  const plain = `\n${text}`.replace(boundary, (found) => {
    originals.push(found)
    return /[\r\n]/.test(found) ? '\n' : syntax.separator
  })
  const { data, errors } = parse(plain, syntax.separator)
  const faults = new Map<number | undefined, CsvRow['fault']>()
  for (const { row, code } of errors) {
    if (!faults.has(row)) faults.set(row, code === 'MissingQuotes' ? 'open' : 'stray')
  }

  let line = firstLine - 1
  let next = 0
  // A boundary inside quotes is the cell's own text, and goes back as it was.
  const restore = (found: string): string => {
    if (found === '\n') line++
    return originals[next++]
  }
  const rows = data.map((cells, index) => {
    const row = { cells, line, fault: faults.get(index) }
    for (let column = 0; column < cells.length; column++) {
      const cell = cells[column]
      if (syntax.padded || cell.includes('\n')) cells[column] = cell.replace(boundary, restore)
      if (syntax.padded || column === cells.length - 1) next++
    }
    line++
    return row
  })
  return rows.slice(1)
}

function skipLines(text: string, count: number): string {
  const breaks = new RegExp(LINE_BREAK)
  for (let line = 0; line < count; line++) breaks.test(text)
  return text.slice(breaks.lastIndex)
}

export async function forEachRow(
  text: Text,
  syntax: CsvSyntax,
  visit: (row: CsvRow) => void,
): Promise<void> {
  let line = 1
  let pending = ''
  let unfinished = 0
  for await (const piece of text) {
    pending += piece
    // A long row is read again only each time that it has doubled.
    if (pending.length < Math.min(2 * unfinished, LONGEST_ROW)) continue
    // A CR at the very end may be half of a CRLF.
    const end = Math.max(pending.lastIndexOf('\n'), pending.slice(0, -1).lastIndexOf('\r')) + 1
    const rows = splitRows(pending.slice(0, end), syntax, line)
    // It is the empty row after the last line break, unless a quote is open.
    const last = rows.pop() as CsvRow
    rows.forEach(visit)
    if (last.fault === 'stray') visit(last)
    pending = last.fault ? skipLines(pending, last.line - line) : pending.slice(end)
    line = last.line
    unfinished = pending.length
    if (unfinished > LONGEST_ROW) {
      throw brokenAt(line, `a row is longer than ${LONGEST_ROW} characters, or ${OPEN_QUOTE}`)
    }
  }
  splitRows(`${pending}\n`, syntax, line).forEach(visit)
}
