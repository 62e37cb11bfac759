import { findColumn, listNames } from './columns.ts'
import { type Dialect, findDialect, SEPARATORS, TRAILER } from './csv-dialect.ts'
import { Doubts } from './csv-doubts.ts'
import { widthOf } from './csv-header.ts'
import { type CsvRow, cellValue, forEachRow } from './csv-rows.ts'
import { brokenAt, isFilled, quote } from './text.ts'
import type { FormatReader, ReadOptions, RowSink, RowValue } from './types.ts'

type Cells = readonly (string | null | undefined)[]

interface Columns {
  readonly names: readonly string[]
  readonly key: number
  value(cells: Cells): RowValue
}

function chooseColumns(names: readonly string[], line: number, options: ReadOptions): Columns {
  const column = (wanted: string): number => {
    const found = findColumn(names, wanted)
    if (typeof found === 'string') throw brokenAt(line, found)
    return found
  }
  const key = options.key === undefined ? 0 : column(options.key)
  const stored = options.value?.map(column) ?? [...names.keys()]
  if (options.value?.length === 1) {
    return { names, key, value: (cells) => cells[stored[0]] ?? { json: 'null' } }
  }
  const seen = new Set<string>()
  const twice = stored.find((at) => seen.size === seen.add(names[at]).size)
  if (twice !== undefined) {
    const advice = `use --value, or rename them with --header-line ${line} --columns`
    throw brokenAt(line, `two columns are named ${quote(names[twice])}: ${advice}`)
  }
  // An object would put names such as "2024" first, and lose one named "__proto__".
  const labels = names.map((name) => `${JSON.stringify(name)}:`)
  const value = (cells: Cells): RowValue => ({
    json: `{${stored.map((at) => labels[at] + JSON.stringify(cells[at] ?? null)).join(',')}}`,
  })
  return { names, key, value }
}

/** Returns what to do with each row under the header. */
function rowHandler(
  header: CsvRow | undefined,
  dialect: Dialect,
  options: ReadOptions,
  sink: RowSink,
): (row: CsvRow) => void {
  const written = header?.cells
    .slice(0, Math.max(widthOf(header), dialect.width))
    .map((cell) => cellValue(cell, dialect)?.trim() ?? '')
  const line = header?.line ?? dialect.firstLine
  const { names, key, value } = chooseColumns(options.columns ?? written ?? [], line, options)
  const separator = SEPARATORS[dialect.separator] ?? quote(dialect.separator)
  sink.note(`the columns are ${listNames(names)}${names[1] ? `, split at ${separator}` : ''}`)
  if (!options.numberRows) sink.keyColumn(line, names[key])
  // In a single column, a separator at the end of a line may as well be part of the key.
  const mostCells = names.length > 1 ? Number.POSITIVE_INFINITY : (header?.cells.length ?? 1)
  let rows = 0

  return (row) => {
    const { line, text } = row
    // Each of several files that were joined may start with a byte-order mark.
    const isJoint = text.startsWith('\ufeff')
    if (isJoint) row.cells[0] = row.cells[0].replace(/^\ufeff(?:"([^"]*)"$)?/, '$1')
    const cells = dialect.escaped ? row.cells.map((cell) => cellValue(cell, dialect)) : row.cells
    const isHeader = (written ?? names).every((name, at) => name === cells[at]?.trim())
    const trailer = widthOf(row) === 1 ? TRAILER.exec(row.cells[0]) : null
    if (isHeader && (names.length > 1 || isJoint)) {
      rows = 0
      sink.skipped(line, 'repeats of the header')
    } else if (trailer && trailer[1] !== undefined && Number(trailer[1]) !== rows) {
      sink.problem(line, `the trailer says ${quote(text)}, not ${rows}: is the header missing?`)
    } else if (trailer) {
      sink.skipped(line, 'trailers', text)
    } else if (
      widthOf(row) > names.length ||
      cells.length > mostCells ||
      (cells.length < names.length && !options.shortRows)
    ) {
      const advice = cells.length < names.length ? '; --short-rows makes the others null' : ''
      const counts = `the header has ${names.length} columns, and this row ${cells.length}`
      sink.problem(line, counts + advice)
    } else {
      rows++
      sink.row(line, options.numberRows ? undefined : (cells[key] ?? ''), value(cells))
    }
  }
}

export const readCsv: FormatReader = async (input, options, sink) => {
  const dialect = findDialect(input, options)
  const doubts = new Doubts(dialect, options)
  const hasHeader = !options.columns || options.headerLine !== undefined
  let handleRow = hasHeader ? undefined : rowHandler(undefined, dialect, options, sink)
  const skipAbove = (content: string, line: number): void =>
    content
      ? sink.skipped(line, 'lines above the header', content)
      : sink.skipped(line, 'blank lines')
  const lines = await forEachRow(input.text, dialect, dialect.firstLine, skipAbove, (row) => {
    if (!row.cells.some(isFilled)) return sink.skipped(row.line, 'blank lines')
    doubts.check(row)
    if (handleRow) return handleRow(row)
    handleRow = rowHandler(row, dialect, options, sink)
    sink.skipped(row.line, 'headers', row.text)
  })
  doubts.finish()
  if (!handleRow) throw brokenAt(dialect.firstLine, 'the file ends before its header')
  return lines
}
