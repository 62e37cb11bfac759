import { findColumn } from './columns.ts'
import { detectDialect, isFilled } from './csv-dialect.ts'
import { forEachRow, OPEN_QUOTE } from './csv-rows.ts'
import { brokenAt, peek, quote } from './text.ts'
import type { FormatReader, ReadOptions, RowSink } from './types.ts'

const SAMPLE_CHARACTERS = 2 ** 17
const FAULTS = { open: OPEN_QUOTE, stray: `${OPEN_QUOTE}, or text follows a closing quote` }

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

export const readCsv: FormatReader = async (text, options, sink) => {
  const { head, all } = await peek(text, SAMPLE_CHARACTERS)
  const dialect = detectDialect(head.join(''), options)
  let handleRow: RowHandler | undefined
  await forEachRow(all, dialect, ({ cells, line, fault }) => {
    if (line < dialect.headerLine) return
    if (fault) throw brokenAt(line, FAULTS[fault])
    if (!cells.some(isFilled)) return
    if (handleRow) handleRow(cells, line)
    else handleRow = readHeader(cells, line, options, sink)
  })
}
