/** A row's columns. Whatever could make a build fail on one row is refused here, when it is written. */

import { isUtf8 } from 'node:buffer'
import { longestValue, type RecordsKind } from '@blindkv/shared'
import { readCell } from '@blindkv/shared/records'
import { bufferOf, type Row } from '../../rows/chunk.ts'
import { documentOf } from './document.ts'

/** It has no prototype, so a column that a row lacks is undefined whatever its name. */
export type Columns = Readonly<Record<string, unknown>>

const MOST_LEVELS = 1024
/** JSON's escapes make a text six times as long at most, so a shorter row's summary fits. */
const SURELY_SHORT_BYTES = 2 ** 16
const MAY_HAVE_LONG_INTEGER = /[:,[]\s*-?\d{16}/

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false
  return levels === 0 || Object.values(value).some((item) => isDeeperThan(levels - 1, item))
}

/** As a number, 9007199254740993 would become its neighbour. */
function longIntegerAsText(_name: string, value: unknown, { source = '' } = {}): unknown {
  return !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? source : value
}

function objectIn(bytes: Uint8Array): object {
  const text = bufferOf(bytes).toString()
  let value: unknown
  try {
    value = isUtf8(bytes) && JSON.parse(text)
  } catch {
    // The parser's message quotes the row.
  }
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new RangeError('the value is not a JSON object')
  }
  if (text.length > 2 * MOST_LEVELS && isDeeperThan(MOST_LEVELS, value)) {
    throw new RangeError(`the value has over ${MOST_LEVELS} levels`)
  }
  return MAY_HAVE_LONG_INTEGER.test(text) ? JSON.parse(text, longIntegerAsText) : value
}

/** Throws a `RangeError` if the row has none, which cannot be if it breaks no rule. */
export function columnsOf({ key, value }: Required<Row>, { values }: RecordsKind): Columns {
  const columns = values === 'json' ? objectIn(value) : documentOf(bufferOf(key).toString(), value)
  return Object.setPrototypeOf(columns, null)
}

const isShort = ({ key, value }: Required<Row>): boolean =>
  key.length + value.length < SURELY_SHORT_BYTES

/** A result's key and shown columns are one value in a bucket. */
export function checkShown(row: Required<Row>, columns: Columns, show: readonly string[]): void {
  if (isShort(row)) return
  const shown = [bufferOf(row.key).toString(), show.map((name) => [name, columns[name] ?? null])]
  const limit = longestValue('bucket')
  if (Buffer.byteLength(JSON.stringify(shown)) <= limit) return
  throw new RangeError(`the key and the shown columns are over ${limit} bytes`)
}

/** Reading a file's markup takes time, so it waits for the build unless a rule turns on it. */
function isAnyFileFine(row: Required<Row>, { filters, show }: RecordsKind): boolean {
  return filters.every(({ type }) => type === 'text') && (isShort(row) || !show.includes('body'))
}

export function ruleBrokenBy(row: Required<Row>, kind: RecordsKind): string | undefined {
  if (kind.values === 'files' && isAnyFileFine(row, kind)) return
  let column: string | undefined
  try {
    const columns = columnsOf(row, kind)
    checkShown(row, columns, kind.show)
    for (const field of kind.filters) {
      column = field.column
      readCell(columns[column], field)
    }
  } catch (error) {
    if (!(error instanceof RangeError)) throw error
    if (column === undefined) return error.message
    return `${JSON.stringify(column)} has a value that ${error.message}`
  }
}
