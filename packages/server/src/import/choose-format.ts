/** A file's format when no flag names it: by extension, or by evidence that leaves one reading. */
import { BlindKvError } from '@blindkv/shared'
import { matchingColumns, namedColumns } from './columns.ts'
import { SEPARATORS } from './csv-dialect.ts'
import { isHashLine } from './hibp.ts'
import { hostNames } from './lines.ts'
import { extensionOf } from './paths.ts'
import { ambiguous, firstLines, isFilled, quote } from './text.ts'
import type { Format, Input, ReadOptions } from './types.ts'

const EXTENSIONS: Readonly<Record<string, Format>> = {
  '.csv': 'csv',
  '.tsv': 'csv',
  '.psv': 'csv',
  '.jsonl': 'jsonl',
  '.ndjson': 'jsonl',
}
const AS_KEYS = 'a whole key on each line: --format lines'
const DRAWN_RULE = /^[\s|+:┌┬┐├┼┤]*[-─]{2}[-─\s|+:┌┬┐├┼┤]*$/

/** The members' names, if the line is one whole object. */
function memberNames(line: string): string[] | undefined {
  try {
    return line.startsWith('{') ? Object.keys(JSON.parse(line)) : undefined
  } catch {
    return undefined
  }
}

function jsonFormat(input: Input, lines: readonly string[], options: ReadOptions): Format {
  const isNamedJson = extensionOf(input.file) === '.json'
  const names = memberNames(lines[0] ?? '')
  if (!names || (names.length === 0 && lines.length === 1)) return 'json'
  if (lines.length > 1 || !input.isShort) return 'jsonl'
  const wanted = namedColumns(options)
  if (wanted.some((name) => matchingColumns(names, name).length > 0)) return 'jsonl'
  if (isNamedJson) return 'json'
  if (wanted.length > 0) return 'jsonl'
  throw ambiguous(
    'there is one JSON object',
    'one row: --format jsonl',
    'a map of keys to values: --format json',
  )
}

/** Such a table pads, wraps and cuts its cells, so they cannot be read back for certain. */
function refuseDrawnTable(lines: readonly string[]): void {
  const rule = lines
    .slice(0, 2)
    .find((line) => /[-─][\s|+┬┼]+[-─]/.test(line) && DRAWN_RULE.test(line))
  if (rule === undefined) return
  throw new BlindKvError(
    'BAD_FILE',
    `the rule ${quote(rule)} shows a table that was drawn for a screen. Export it with psql --csv, mysql --batch, sqlite3 -csv -header or Export-Csv`,
  )
}

/** For `.txt`, standard input and unknown extensions. */
function textFormat(isText: boolean, lines: readonly string[], options: ReadOptions): Format {
  const { key, value, separator, columns, headerLine } = options
  if ((key ?? value ?? separator ?? columns ?? headerLine) !== undefined) return 'csv'
  if (lines.some(isHashLine)) return 'hibp'
  const body = lines.filter((line) => !line.startsWith('#'))
  const most = (fits: (line: string) => unknown): boolean =>
    body.length > 0 && 2 * body.filter(fits).length >= body.length
  const doubt = (looks: string, reading: string): Error =>
    ambiguous(`lines such as ${quote(body.at(-1) ?? '')} look like ${looks}`, reading, AS_KEYS)
  if (most(hostNames)) throw doubt('a hosts file', 'names after an address: --format hosts')
  if (most((line) => /^[^\s:@,;|]+@[^\s:,;|]+:./.test(line))) {
    const reading = 'usernames and passwords: --format credentials'
    throw ambiguous('the lines look like credentials', reading, AS_KEYS)
  }
  if (most((line) => /^[0-9a-f]{32,}(?::|$)/i.test(line))) {
    throw doubt('hashes', 'a table for checkPassword, with HASH:COUNT on each line: --format hibp')
  }
  const found = Object.keys(SEPARATORS).filter((it) => most((line) => line.includes(it)))
  // Sentences and names have commas and semicolons too.
  if (found.some((it) => !isText || it === '\t' || it === '|')) return 'csv'
  if (found.length > 0) throw doubt('a table', 'a table under a header: --format csv')
  if (isText) return 'lines'
  if (/^"?sep=|^#TYPE /.test(lines[0])) return 'csv'
  const asHeader = 'the header of a table: --format csv'
  throw ambiguous(`${quote(lines[0])} could be a header or a key`, asHeader, AS_KEYS)
}

export function chooseFormat(input: Input, options: ReadOptions): Format {
  if (!isFilled(input.start) && input.isShort) return 'jsonl'
  const extension = extensionOf(input.file)
  const lines = firstLines(input)
    .map((line) => line.trim())
    .filter(Boolean)
  const isText = extension === '.txt'
  if (!options.headerLine) refuseDrawnTable(lines)
  // No row of JSON Lines is an array.
  if (EXTENSIONS[extension] === 'jsonl' && /^\s*\[\s*\{/.test(input.start)) return 'json'
  if (EXTENSIONS[extension]) return EXTENSIONS[extension]
  const isJson = (isText ? /^\s*(?:\{\s*"|\[\s*[{"])/ : /^\s*[[{]/).test(input.start)
  if (extension === '.json' || isJson) return jsonFormat(input, lines, options)
  return lines.length === 0 ? 'csv' : textFormat(isText, lines, options)
}
