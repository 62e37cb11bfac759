/** Which of a table's first rows is its header. A row is passed over only on evidence. */
import type { BlindKvError } from '@blindkv/shared'
import { matchingColumns, namedColumns } from './columns.ts'
import { looksLikeData, USUAL_NAME } from './csv-shapes.ts'
import { ambiguous, isFilled, quote } from './text.ts'
import type { ReadOptions } from './types.ts'

const LONGEST_TITLE_ROWS = 30
const COMMENT = /^(?:#|\/\/|-- )/

/** A row that is not empty. */
export interface SampleRow {
  readonly cells: readonly string[]
  readonly line: number
  readonly text: string
  readonly beforeGap: boolean
}

export interface Header {
  /** The header and the rows below it. */
  readonly table: readonly SampleRow[]
  /** Set if another reading fits as well. */
  readonly doubt?: BlindKvError
}

/** Without empty cells at the end. */
export const widthOf = ({ cells }: Pick<SampleRow, 'cells'>): number =>
  cells.findLastIndex(isFilled) + 1

/** It has a space after each separator, as a sentence has after each comma. */
export function isSpaced({ cells }: SampleRow): boolean {
  const later = cells.slice(1).filter(isFilled)
  return later.length > 0 && later.every((cell) => cell.startsWith(' '))
}

/** The row could not be the header of the one below. */
function differs(row: SampleRow, below: SampleRow): boolean {
  return row.cells.length !== below.cells.length || (isSpaced(row) && !isSpaced(below))
}

/** A spreadsheet pads a title to the table's width. Data frames leave their first name empty. */
function isPadded({ cells, beforeGap }: SampleRow, tableWidth: number): boolean {
  const filled = cells.filter(isFilled).length
  if (!isFilled(cells[0]) || filled === cells.length) return false
  return 2 * filled < tableWidth || (beforeGap && filled < tableWidth)
}

const isSentence = (row: SampleRow): boolean => widthOf(row) === 1 && /\S\s+\S/.test(row.cells[0])
const isMarked = ({ cells }: SampleRow): boolean => COMMENT.test(cells[0])

/** A header may start with a mark too, as in `#id,name`, and then matches its rows. */
function isComment([first, ...below]: readonly SampleRow[]): boolean {
  const unmarked = below.find((row) => !isMarked(row))
  if (!isMarked(first) || !unmarked) return false
  if (widthOf(first) > 1) return differs(first, unmarked)
  return !/^#\w+$/.test(first.cells[0]) || (widthOf(unmarked) > 1 && startsWithNames(below))
}

const verdictOn = ([first, ...below]: readonly SampleRow[]): boolean | undefined =>
  looksLikeData(
    first.cells,
    below.map(({ cells }) => cells),
  )

const startsWithNames = (rows: readonly SampleRow[]): boolean =>
  rows.length > 1 && verdictOn(rows) === false

/** Sentences with no separator, above what can only be the header of an even table. */
function sentenceRows(rows: readonly SampleRow[]): number {
  const count = rows.findIndex((row) => row.cells.length > 1 || !isSentence(row))
  const table = rows.slice(count)
  if (count < 1 || table.length < 2 || table[0].cells.length < 2) return 0
  const hasNames = table[0].cells.every((cell) => /^\p{L}[\p{L}\d _-]+$/u.test(cell))
  const isEven = !table.some((row) => differs(table[0], row))
  return hasNames && isEven && startsWithNames(table) ? count : 0
}

/** The rows before the first blank line, if none could belong to the table after it. */
function rowsBeforeGap(rows: readonly SampleRow[], { shortRows }: ReadOptions): number {
  const count = rows.findIndex((row) => row.beforeGap) + 1
  const [header, below] = rows.slice(count)
  if (count > LONGEST_TITLE_ROWS || !below || differs(header, below)) return 0
  const mayBeWider = count === 1 && !shortRows
  const isTitle = (row: SampleRow): boolean =>
    differs(row, header)
      ? mayBeWider || isSpaced(row) || widthOf(row) < header.cells.length
      : isSentence(row) && USUAL_NAME.test(header.cells[0])
  const block = rows.slice(0, count)
  const mayBeTable = count > 1 && !block.some((row) => differs(row, block[0]) || isSentence(row))
  return block.every(isTitle) && (!mayBeTable || startsWithNames(rows.slice(count))) ? count : 0
}

/** How many rows at the start show that they are titles. */
function titleRows(rows: readonly SampleRow[], options: ReadOptions): number {
  if (rows.length < 2) return 0
  if (isComment(rows) || isPadded(rows[0], Math.max(...rows.slice(1).map(widthOf)))) return 1
  return rowsBeforeGap(rows, options) || sentenceRows(rows)
}

/** It has a sign of a title, though not enough to be passed over. */
function mayBeTitle(rows: readonly SampleRow[]): boolean {
  const [first, next, third] = rows
  if (isMarked(first) && /\s/.test(first.cells[0])) return true
  if (isSentence(first) && first.cells.length > 1 && widthOf(next) > 1) return true
  const fillsGap = (cell: string, at: number): boolean =>
    at > 0 && isFilled(cell) && !first.cells[at]
  if (next.cells.some(fillsGap) && startsWithNames(rows.slice(1))) return true
  const isDoubleSpaced = third !== undefined && next.beforeGap
  return first.beforeGap && !isDoubleSpaced && (widthOf(first) === 1 || !startsWithNames(rows))
}

/** Why a first row might be data or a title all the same. */
function doubtAbout(rows: readonly SampleRow[]): BlindKvError | undefined {
  const [first, next] = rows
  const subject = `line ${first.line}, ${quote(first.text)},`
  const asHeader = `the header: --header-line ${first.line}`
  if (verdictOn(rows)) {
    const names = first.cells.slice(0, 8).map((_, position) => `c${position + 1}`)
    const asRow = `a row, in a file with no header: --columns ${names}, with your own names`
    return ambiguous(`${subject} looks like the rows below it`, asRow, asHeader)
  }
  if (!next || !mayBeTitle(rows)) return
  const asTitle = `a title: --header-line ${next.line}`
  return ambiguous(`${subject} could be the header or a title`, asHeader, asTitle)
}

export function hasNamedColumns({ cells }: SampleRow, options: ReadOptions): boolean {
  const wanted = namedColumns(options)
  return wanted.length > 0 && wanted.every((name) => matchingColumns(cells, name).length > 0)
}

export function findHeader(rows: readonly SampleRow[], options: ReadOptions): Header {
  if (options.headerLine || options.columns || rows.length === 0) return { table: rows }
  const named = rows.slice(0, LONGEST_TITLE_ROWS).findIndex((row) => hasNamedColumns(row, options))
  // A cell of data may happen to spell a wanted name, and then has a row like its own above it.
  const above = rows[named - 1]
  const isSetOff =
    !above ||
    above.beforeGap ||
    isMarked(above) ||
    differs(above, rows[named]) ||
    (named === 1 && widthOf(above) < widthOf(rows[named]))
  if (named >= 0 && isSetOff) return { table: rows.slice(named) }

  let table = rows
  for (let count = 1; count > 0; table = table.slice(count)) count = titleRows(table, options)
  return { table, doubt: doubtAbout(table) }
}
