/** Signs, anywhere in a file, that its quotes or backslashes are not what they were taken for. */
import { type CsvRow, type CsvSyntax, OPEN_QUOTE, QUOTE_ADVICE } from './csv-rows.ts'
import { ambiguous, brokenAt, countLineBreaks, LINE_BREAK, quote } from './text.ts'
import type { ReadOptions } from './types.ts'

const ESCAPE = /\\[\\tnr0N\t"]/g

function escapeDoubt(line: number, cell: string): Error {
  return ambiguous(
    `the backslash in ${quote(cell)} on line ${line} could start an escape`,
    'escapes, as MySQL and PostgreSQL write them: --escape backslash',
    'ordinary text: --escape none',
  )
}

/** The parser lets text follow a closing quote. That is safe only if the cell stands as written. */
function checkStrayQuotes({ cells, line, text }: CsvRow, { separator }: CsvSyntax): string[] {
  const strays = cells.filter(
    (cell) => cell.startsWith('"') && !text.includes(`"${cell.replaceAll('"', '""')}"`),
  )
  for (const cell of strays) {
    if (text.includes(cell) && !cell.includes(separator) && countLineBreaks(cell) === 0) continue
    const advice = cell.includes('\\"') ? 'If \\" is a quote, add --escape backslash' : QUOTE_ADVICE
    throw brokenAt(line, `${OPEN_QUOTE}, or text follows a closing quote. ${advice}`)
  }
  return strays
}

/** Tabs and pipes are often written with no quoting, and two stray quotes then look like a pair. */
function checkSwallowedRows({ cells, line, text }: CsvRow, { separator }: CsvSyntax): void {
  if ((separator !== '\t' && separator !== '|') || countLineBreaks(text) === 0) return
  const lines = text.split(LINE_BREAK)
  const widths = lines.filter(Boolean).map((part) => part.split(separator).length)
  if (widths.some((width) => width !== widths[0] || width < cells.length)) return
  throw ambiguous(
    `lines ${line} to ${line + lines.length - 1} could be one row or several`,
    'several, with quotes as ordinary text: --quote none',
    'one, with line breaks in a quoted cell: --quote double',
  )
}

export class Doubts {
  readonly #syntax: CsvSyntax
  readonly #options: ReadOptions
  #firstEscape: Error | undefined
  /** Set by a flag, or by a backslash that no escape explains. */
  #settled: boolean

  constructor(syntax: CsvSyntax, options: ReadOptions) {
    this.#syntax = syntax
    this.#options = options
    this.#settled = options.escape !== undefined
  }

  check(row: CsvRow): void {
    const strays = this.#syntax.quoted ? checkStrayQuotes(row, this.#syntax) : []
    if (!this.#options.quote) checkSwallowedRows(row, this.#syntax)
    if (this.#settled) return
    for (const cell of row.cells) {
      if (!cell.includes('\\')) continue
      const isSign =
        this.#syntax.separator === '\t' ||
        cell === '\\N' ||
        (strays.includes(cell) && cell.includes('\\"'))
      if (isSign) this.#firstEscape ??= escapeDoubt(row.line, cell)
      this.#settled ||= cell.replace(ESCAPE, '').includes('\\')
    }
  }

  /** Throws if every backslash in the file could be an escape, and some are likely to be. */
  finish(): void {
    if (this.#firstEscape && !this.#settled) throw this.#firstEscape
  }
}
