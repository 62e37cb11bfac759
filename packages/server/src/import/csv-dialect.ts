/** Settles a CSV file's separator and header: by flags, by extension, or by the one that fits. */
import { BlindKvError } from '@blindkv/shared'
import {
  findHeader,
  type Header,
  hasNamedColumns,
  isSpaced,
  type SampleRow,
  widthOf,
} from './csv-header.ts'
import { type CsvSyntax, masked, splitRows } from './csv-rows.ts'
import { extensionOf } from './paths.ts'
import { ambiguous, firstLines, isFilled, quote } from './text.ts'
import type { Input, ReadOptions } from './types.ts'

export const SEPARATORS: Readonly<Record<string, string>> = {
  ',': "','",
  ';': "';'",
  '\t': 'tab',
  '|': "'|'",
}
const BY_EXTENSION: Readonly<Record<string, string>> = { '.tsv': '\t', '.psv': '|' }
const EXCEL_HINT = /^"?sep=(.)"?[,;\t|]*$/i
/** What psql and the Nasdaq Trader files put under their rows. */
export const TRAILER = /^(?:\((\d+) rows?(?: affected)?\)|File Creation Time: [\d:]+)$/

export interface Dialect extends CsvSyntax {
  /** The header's, or with `--columns` alone the first row's. */
  readonly firstLine: number
  /** The columns that the first rows use, named or not. */
  readonly width: number
}

interface Trial extends Header {
  readonly syntax: CsvSyntax
  readonly columns: number
  /** The share of rows that have as many cells as the header. */
  readonly fit: number
}

function sampleRows(text: string, syntax: CsvSyntax, firstLine: number): SampleRow[] {
  const { rows } = splitRows(masked(text, syntax), syntax, firstLine)
  const isEmpty = rows.map(({ cells }) => !cells.some(isFilled))
  return rows
    .map(({ cells, line, text }, at) => ({
      cells,
      line,
      text,
      beforeGap: isEmpty[at + 1],
    }))
    .filter(({ cells }, at) => !isEmpty[at] && !TRAILER.test(cells[0]))
}

function readWith(separator: string, text: string, line: number, options: ReadOptions): Trial {
  const escaped = options.escape === 'backslash'
  // Databases write tabs and backslashes with no quoting.
  const quoted = options.quote ? options.quote === 'double' : !(escaped && separator === '\t')
  const syntax = { separator, escaped, quoted, padded: false }
  const header = findHeader(sampleRows(text, syntax, line), options)
  const [first] = header.table
  // If the header has a space after each separator, those in rows are padding too.
  syntax.padded = first !== undefined && !options.columns && isSpaced(first)
  const columns = options.columns?.length ?? first?.cells.length ?? 0
  const named = options.columns?.length ?? (first ? widthOf(first) : 0)
  // Only a parser that knows of padding sees the quotes behind it.
  const fitting = header.table.filter(
    (row) =>
      (widthOf(row) <= columns || (syntax.padded && row.text.includes('"'))) &&
      (options.shortRows || row.cells.length >= named),
  )
  return { ...header, syntax, columns, fit: fitting.length / (header.table.length || 1) }
}

const withSeparator = ({ syntax }: Trial): string => `--separator ${SEPARATORS[syntax.separator]}`

/** Refuses a single column if most of its lines would split, as a table's do under a title. */
function checkSingleColumn(single: Trial, others: readonly Trial[], isImplied: boolean): void {
  for (const other of others) {
    const split = other.table.filter(({ cells }) => cells.length > 1)
    const isTable = isImplied
      ? other.columns > 1 && other.fit === 1
      : split.length > 0 && 2 * split.length >= other.table.length
    if (!isTable) continue
    throw ambiguous(
      `line ${single.table[0].line}, ${quote(single.table[0].text)}, could head one column`,
      'one column: --separator none',
      `a table that starts on line ${split[0].line}: ${withSeparator(other)} --header-line ${split[0].line}`,
    )
  }
}

function chooseTrial(
  file: string,
  options: ReadOptions,
  read: (separator: string) => Trial,
): Trial {
  const implied: string | undefined = BY_EXTENSION[extensionOf(file)]
  const trials = Object.keys(SEPARATORS).map(read)
  const usual = trials.find(({ syntax }) => syntax.separator === (implied ?? ',')) as Trial
  const [best, second] = (implied ? [usual] : trials)
    .filter(({ columns, table }) => columns > 1 && table.some(({ cells }) => cells.length > 1))
    .sort((a, b) => b.fit - a.fit)
  if (second?.fit === 1) {
    const [one, other] = [best, second].map((it) => `${it.columns} columns: ${withSeparator(it)}`)
    throw ambiguous('two separators fit', one, other)
  }
  // If no separator fits every row, the closest shows best which rows are broken.
  if (best) return best
  const [first] = usual.table
  if (!first || options.columns || hasNamedColumns(first, options)) return usual
  checkSingleColumn(usual, trials, implied !== undefined)
  return usual
}

export function findDialect(input: Input, options: ReadOptions): Dialect {
  const { headerLine = 1 } = options
  const lines = firstLines(input, headerLine + 200)
  const hint = EXCEL_HINT.exec(lines[0].replace(/[\r\n]+$/, ''))
  const from = Math.max(headerLine, hint ? 2 : 1)
  const sample = lines
    .slice(from - 1)
    .join('')
    .replace(/(?<![\r\n])$/, '\n')
  const read = (separator: string): Trial => readWith(separator, sample, from, options)
  const separator = options.separator ?? hint?.[1]
  if (!separator && !isFilled(sample) && !input.isShort) {
    throw new BlindKvError('BAD_FILE', 'the header is too far down to examine: add --separator')
  }
  const { syntax, table, doubt, columns } = separator
    ? read(separator)
    : chooseTrial(input.file, options, read)
  if (doubt) throw doubt
  const isUnproved = columns === 1 && table.length === 1 && input.isShort
  if (isUnproved && !options.headerLine && !options.columns && options.key === undefined) {
    throw ambiguous(
      `there is nothing but ${quote(table[0].text)}`,
      `the header of an empty table: --header-line ${table[0].line}`,
      'a key: --format lines',
    )
  }
  return {
    ...syntax,
    firstLine: options.headerLine || options.columns ? from : (table[0]?.line ?? from),
    width: Math.max(0, ...table.map(widthOf)),
  }
}
