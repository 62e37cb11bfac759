/** Finds a CSV file's separator and header from its first rows. */
import { BlindKvError } from '@blindkv/shared'
import { matchingColumns } from './columns.ts'
import { type CsvRow, type CsvSyntax, splitRows } from './csv-rows.ts'
import { quote } from './text.ts'
import type { ReadOptions } from './types.ts'

const SEPARATORS = [',', ';', '\t', '|']
const SAMPLE_ROWS = 200
const LONGEST_TITLE_ROWS = 30

interface Dialect extends CsvSyntax {
  /** Above it are Excel's `sep=` line, titles and empty rows. */
  readonly headerLine: number
}

interface SampleRow extends CsvRow {
  readonly beforeGap: boolean
}

export const isFilled = (cell: string): boolean => cell.trim() !== ''

function sampleRows(head: string, separator: string): SampleRow[] {
  const rows = splitRows(head.replace(/(\r\n?|\n)$/, ''), { separator, padded: false })
  return rows
    .slice(0, SAMPLE_ROWS)
    .map((row, index) => ({ ...row, beforeGap: rows[index + 1]?.cells.some(isFilled) === false }))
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
    const clean = regular.filter(
      ({ cells, fault }) => !fault && !cells.some((cell) => /^"[^"]*"./s.test(cell)),
    )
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
  const names = header?.cells.slice(1).filter(isFilled) ?? []
  return {
    separator,
    headerLine: (hint ? 1 : 0) + (header?.line ?? 1),
    // If the header has a space after each separator, those in rows are padding too.
    padded: names.length > 0 && names.every((name) => name.startsWith(' ')),
  }
}
