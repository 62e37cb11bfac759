import { pipeline } from 'node:stream/promises'
import { CsvError, parse } from 'csv-parse'
import { findColumn } from './columns.ts'
import { detectDialect, isFilled, LENIENT } from './csv-dialect.ts'
import { brokenAt, countLineBreaks, LINE_BREAK, LONGEST_ROW, peek, quote } from './text.ts'
import type { FormatReader, ReadOptions, RowSink, Text } from './types.ts'

const SAMPLE_CHARACTERS = 2 ** 17
const OPEN_QUOTE = 'a quote is opened and never closed'

type RowHandler = (cells: string[], line: number) => void

/** Reads the header, and returns what to do with each row under it. */
function readHeader(
  header: string[],
  headerLine: number,
  options: ReadOptions,
  sink: RowSink,
): RowHandler {
  const names = header.slice(0, header.findLastIndex(isFilled) + 1).map((name) => name.trim())
  const column = (wanted: string): number => {
    const found = findColumn(names, wanted)
    if (typeof found === 'string') throw brokenAt(headerLine, found)
    return found
  }
  const key = options.key === undefined ? 0 : column(options.key)
  const value = options.value === undefined ? undefined : column(options.value)
  const twice = names.find((name, position) => names.indexOf(name) < position)
  if (value === undefined && twice !== undefined) {
    throw brokenAt(headerLine, `two columns are named ${quote(twice)}: rename one, or use --value`)
  }
  sink.note(`the header is line ${headerLine}; the key is the column ${quote(names[key])}`)

  // An object would put names such as "2024" first, and lose one named "__proto__".
  const labels = names.map((name) => `${JSON.stringify(name)}:`)
  const wholeRow = (cells: string[]): string =>
    `{${labels.map((label, position) => label + JSON.stringify(cells[position])).join(',')}}`

  return (cells, line) => {
    const extra = cells.length > names.length && cells.slice(names.length).some(isFilled)
    if (cells.length < names.length || extra) {
      sink.problem(line, `the header has ${names.length} columns, and this row ${cells.length}`)
    } else if (names.length > 1 && names.every((name, position) => name === cells[position])) {
      sink.skipped('repeats of the header')
    } else {
      sink.row(line, cells[key], value === undefined ? wholeRow(cells) : cells[value])
    }
  }
}

/** Lenient parsing ends an unclosed quote at a later row's quote, and keeps the first one. */
function swallowedRows(cell: string, raw: string): boolean {
  return cell.startsWith('"') && !raw.includes(`"${cell.replaceAll('"', '""')}"`)
}

async function* skipCharacters(text: Text, count: number): Text {
  let left = count
  for await (const piece of text) {
    if (left < piece.length) yield piece.slice(left)
    left = Math.max(0, left - piece.length)
  }
}

/** Until the first quote a line is a row, and splitting it is much faster than parsing it. */
async function* splitUntilQuote(text: Text, visit: (row: string) => void): Text {
  let plain = true
  let rest = ''
  for await (const piece of text) {
    rest += piece
    plain &&= piece.includes('\n') && !piece.includes('"')
    if (plain) {
      const end = rest.lastIndexOf('\n') + 1
      for (const row of rest.slice(0, end).split(LINE_BREAK).slice(0, -1)) visit(row)
      rest = rest.slice(end)
    } else {
      yield rest
      rest = ''
    }
  }
  yield rest
}

export const readCsv: FormatReader = async (text, options, sink) => {
  const { head, all } = await peek(text, SAMPLE_CHARACTERS)
  const start = head.join('')
  const { separator, headerOffset, padded } = detectDialect(start, options)
  // csv-parse counts a CRLF inside quotes as two lines, so lines are counted here.
  let line = 1 + countLineBreaks(start.slice(0, headerOffset))
  let handleRow: RowHandler | undefined
  const visit = (cells: string[], raw: string): null => {
    const rowLine = line++
    for (const cell of cells) {
      const breaks = countLineBreaks(cell)
      if (breaks > 0 && swallowedRows(cell, raw)) throw brokenAt(rowLine, OPEN_QUOTE)
      line += breaks
    }
    if (!cells.some(isFilled)) return null
    if (handleRow) handleRow(cells, rowLine)
    else handleRow = readHeader(cells, rowLine, options, sink)
    return null
  }
  const rows = skipCharacters(all, headerOffset)
  const parser = parse({
    ...LENIENT,
    delimiter: separator,
    trim: padded,
    max_record_size: LONGEST_ROW,
    raw: true,
    on_record: (parsed: unknown) => {
      const { record, raw } = parsed as { record: string[]; raw: string }
      return visit(record, raw)
    },
  })
  const rest = padded ? rows : splitUntilQuote(rows, (row) => visit(row.split(separator), row))
  await pipeline(rest, parser.resume()).catch((error: unknown) => {
    if (!(error instanceof CsvError)) throw error
    if (error.code === 'CSV_QUOTE_NOT_CLOSED') throw brokenAt(line, OPEN_QUOTE)
    if (error.code !== 'CSV_MAX_RECORD_SIZE') throw brokenAt(line, 'text follows a closing quote')
    throw brokenAt(line, `a row is longer than ${LONGEST_ROW} characters, or ${OPEN_QUOTE}`)
  })
}
