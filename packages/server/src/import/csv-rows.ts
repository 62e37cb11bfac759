/** Cuts CSV into rows of cells, each with its line and its text. */
import { parse } from 'csv-parse/sync'
import {
  brokenAt,
  countLineBreaks,
  endOfLastLine,
  LINE_BREAK,
  LONGEST_ROW,
  MOST_TOKENS,
  TOO_LONG,
  wholeLines,
  withEndings,
} from './text.ts'
import type { Text } from './types.ts'

export interface CsvSyntax {
  readonly separator: string
  readonly quoted: boolean
  readonly escaped: boolean
  /** Spaces around separators are not part of the cells. */
  readonly padded: boolean
}

export interface CsvRow {
  /** Escapes in them are still masked: see `cellValue`. */
  readonly cells: string[]
  /** The first of its lines. */
  readonly line: number
  /** As it was written, without its last line break. */
  readonly text: string
}

export const OPEN_QUOTE = 'a quote is opened and never closed'
export const QUOTE_ADVICE = 'If quotes are ordinary text in this file, add --quote none'

const ESCAPES: Readonly<Record<string, string>> = {
  0: '\0',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
  Z: '\x1a',
}

/**
 * csv-parse knows escapes only inside quotes, and forgets that they were escapes, so each passes
 * through it as a backslash and four hex digits. MySQL leaves a CR in a cell bare.
 */
export function masked(text: string, { escaped }: CsvSyntax): string {
  if (!escaped) return text
  return text.replace(/\\[\s\S]|\r(?!\n)/g, (found) => {
    const code = found.charCodeAt(found.length - 1)
    return `\\${code.toString(16).padStart(4, '0')}`
  })
}
const MASKED_NULL = '\\004e'
const MASKED_LINE_BREAK = '\\000a'

export function cellValue(cell: string, { escaped }: CsvSyntax): string | null {
  if (!escaped) return cell
  if (cell === MASKED_NULL) return null
  return cell.replace(/\\([0-9a-f]{4})/g, (_, code) => {
    const character = String.fromCharCode(Number.parseInt(code, 16))
    return ESCAPES[character] ?? character
  })
}

interface Split {
  readonly rows: CsvRow[]
  /** The line after the rows. */
  readonly nextLine: number
  /** The text of a last row that has not ended. */
  readonly rest: string
}

/** Leaves out a last row whose quote is still open. */
function parseRecords(text: string, syntax: CsvSyntax, firstLine: number): string[][] {
  return parse(text, {
    delimiter: syntax.separator,
    record_delimiter: ['\r\n', '\n', '\r'],
    trim: syntax.padded,
    relax_quotes: true,
    relax_column_count: true,
    skip_records_with_error: true,
    on_skip(error) {
      if (error?.code === 'CSV_QUOTE_NOT_CLOSED') return
      const line = firstLine + Number(error?.lines) - 1
      throw brokenAt(line, `text follows a closing quote. ${QUOTE_ADVICE}`)
    },
  })
}

/** The rows of a text that starts at `firstLine`. */
export function splitRows(text: string, syntax: CsvSyntax, firstLine: number): Split {
  const ended = text.slice(0, endOfLastLine(text))
  // Without quotes each line is a row, and splitting it is several times faster than parsing.
  const isPlain = !syntax.quoted || !ended.includes('"')
  const records = isPlain
    ? ended
        .split(LINE_BREAK)
        .slice(0, -1)
        .map((line) => line.split(syntax.separator))
    : parseRecords(ended, syntax, firstLine)
  const breaks = new RegExp(LINE_BREAK)
  let line = firstLine
  const rows = records.map((record): CsvRow => {
    const height = isPlain ? 1 : record.reduce((sum, cell) => sum + countLineBreaks(cell), 1)
    const cells = isPlain && syntax.padded ? record.map((cell) => cell.trim()) : record
    const start = breaks.lastIndex
    for (let inner = 1; inner < height; inner++) breaks.test(text)
    const row = { cells, line, text: text.slice(start, breaks.exec(text)?.index) }
    line += syntax.escaped ? height + row.text.split(MASKED_LINE_BREAK).length - 1 : height
    return row
  })
  return { rows, nextLine: line, rest: text.slice(breaks.lastIndex) }
}

function checkTokens(block: string, { separator, escaped }: CsvSyntax, line: number): void {
  if (block.length <= MOST_TOKENS) return
  const marks = escaped ? [separator, '\\'] : [separator]
  if (marks.every((mark) => block.split(mark, MOST_TOKENS).length < MOST_TOKENS)) return
  throw brokenAt(line, `a row has over ${MOST_TOKENS} separators or escapes`)
}

/** Visits the lines before `firstLine` as they are, and then each row. Counts the lines. */
export async function forEachRow(
  text: Text,
  syntax: CsvSyntax,
  firstLine: number,
  visitAbove: (content: string, line: number) => void,
  visit: (row: CsvRow) => void,
): Promise<number> {
  let line = 1
  let pending = ''
  const flush = (): void => {
    const { rows, nextLine, rest } = splitRows(pending, syntax, line)
    for (const row of rows) visit(row)
    line = nextLine
    pending = rest
    if (rest.length > LONGEST_ROW) throw brokenAt(line, `${TOO_LONG}, or ${OPEN_QUOTE}`)
  }
  for await (let block of wholeLines(text, () => line)) {
    if (line < firstLine) {
      const lines = withEndings(block)
      for (const above of lines.splice(0, firstLine - line)) visitAbove(above.trim(), line++)
      block = lines.join('')
    }
    checkTokens(block, syntax, line)
    block = masked(block, syntax)
    // A row whose quote is open is read again only when a block ends it.
    const endsRow = pending === '' || splitRows(`"${block}`, syntax, line).rows.length > 0
    pending += block
    if (endsRow || pending.length > LONGEST_ROW) flush()
  }
  flush()
  if (pending === '') return line - 1
  const isOpen = syntax.quoted && pending.includes('"')
  throw brokenAt(line, isOpen ? `${OPEN_QUOTE}. ${QUOTE_ADVICE}` : 'the file ends in an escape')
}
