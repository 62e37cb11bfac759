/** Finds a CSV file's separator and header from its first rows. */
import { BlindKvError } from '@blindkv/shared'
import { parse } from 'csv-parse/sync'
import { matchingColumns } from './columns.ts'
import { quote } from './text.ts'
import type { ReadOptions } from './types.ts'

const SEPARATORS = [',', ';', '\t', '|']
const SAMPLE_ROWS = 200
const LONGEST_TITLE_ROWS = 30

export const LENIENT = {
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  relax_quotes: true,
}

export interface Dialect {
  readonly separator: string
  /** Characters before the header: Excel's `sep=` line, titles and empty rows. */
  readonly headerOffset: number
  /** The header has spaces around its separators, so those in rows are padding too. */
  readonly padded: boolean
}

interface SampleRow {
  readonly cells: string[]
  readonly offset: number
  readonly beforeGap: boolean
}

export const isFilled = (cell: string): boolean => cell.trim() !== ''

function sampleRows(head: string, separator: string): SampleRow[] {
  const options = { ...LENIENT, delimiter: separator, to: SAMPLE_ROWS, info: true }
  const bytes = Buffer.from(head)
  const records = parse(bytes, { ...options, skip_records_with_error: true }) as unknown as {
    record: string[]
    info: { bytes: number }
  }[]
  return records
    .map(({ record }, index) => ({
      cells: record,
      offset: records[index - 1]?.info.bytes ?? 0,
      beforeGap: records[index + 1]?.record.some(isFilled) === false,
    }))
    .filter(({ cells }) => cells.some(isFilled))
}

/** The rows of the most common width, or of the greater one in a tie. */
function regularRows(rows: readonly SampleRow[]): SampleRow[] {
  const groups = new Map<number, SampleRow[]>()
  for (const row of rows)
    groups.set(row.cells.length, [...(groups.get(row.cells.length) ?? []), row])
  return (
    [...groups].sort(([a, some], [b, others]) => others.length - some.length || b - a)[0]?.[1] ?? []
  )
}

function chooseSeparator(head: string): string {
  const [best, second] = SEPARATORS.map((separator) => {
    const regular = regularRows(sampleRows(head, separator))
    const width = regular[0]?.cells.length ?? 0
    // A separator that really is one leaves no quoted cell half open.
    const clean = regular.filter(({ cells }) => !cells.some((cell) => /^"[^"]*"./s.test(cell)))
    return { separator, width, score: width > 1 ? clean.length + regular.length : 0 }
  }).sort((a, b) => b.score - a.score || b.width - a.width)
  if (best.score > 0 && best.score === second.score && best.width === second.width) {
    throw new BlindKvError(
      'BAD_FILE',
      `the separator could be ${quote(best.separator)} or ${quote(second.separator)}: name it with --separator`,
    )
  }
  return best.separator
}

function isTitle({ cells, beforeGap }: SampleRow, width: number): boolean {
  const filled = cells.filter(isFilled).length
  // Data frames leave the name of their index column empty.
  if (!isFilled(cells[0]) && filled === width - 1) return false
  return filled < width && (filled === 1 || 2 * filled < width || beforeGap)
}

function findHeader(rows: readonly SampleRow[], options: ReadOptions): SampleRow | undefined {
  const width = Math.max(...regularRows(rows).map(({ cells }) => cells.findLastIndex(isFilled) + 1))
  const candidates = rows.slice(0, LONGEST_TITLE_ROWS)
  const first = candidates.find((row) => !isTitle(row, width)) ?? rows[0]
  const wanted = [options.key, options.value].filter((name) => name !== undefined)
  const hasWanted = ({ cells }: SampleRow): boolean =>
    wanted.every((name) => matchingColumns(cells, name).length > 0)
  if (!first || hasWanted(first)) return first
  // A title as wide as the table gives itself away only by the gap below it.
  return (
    candidates.find((row, index) => hasWanted(row) && candidates[index - 1]?.beforeGap) ?? first
  )
}

export function detectDialect(start: string, options: ReadOptions): Dialect {
  const hint = /^"?sep=(.)"?[,;\t|]*(?:\r\n?|\n)/i.exec(start)
  const head = start.slice(hint?.[0].length)
  const separator = options.separator ?? hint?.[1] ?? chooseSeparator(head)
  const header = findHeader(sampleRows(head, separator), options)
  const skipped = Buffer.from(head).toString('utf8', 0, header?.offset ?? 0)
  const names = header?.cells.slice(1).filter(isFilled) ?? []
  return {
    separator,
    headerOffset: (hint?.[0].length ?? 0) + skipped.length,
    padded: names.length > 0 && names.every((name) => name.startsWith(' ')),
  }
}
