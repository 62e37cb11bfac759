/** One pass over a source: passes its rows on, and accounts for everything else. */
import { BlindKvError, type ErrorCode } from '@blindkv/shared'
import { brokenAt, quote } from './text.ts'
import type { RowSink, RowValue } from './types.ts'

const MOST_PROBLEMS = 20
const MOST_NOTES = 10
const QUOTED_OF_EACH_KIND = 3
/** The faults of one row, as against those of the disk. */
const ROW_FAULTS: readonly ErrorCode[] = [
  'BAD_ROWS',
  'BAD_KEY',
  'KEY_TOO_LONG',
  'VALUE_TOO_LONG',
  'DUPLICATE_KEY',
]
/** Numbers of one length sort as the input does. */
const NUMBER_DIGITS = 8
/** A position is one number for a file and a line in it. */
const LINES_PER_FILE = 2 ** 32

export interface Account {
  files: number
  /** 0 if the format has no rows on lines. */
  lines: number
  rows: number
  readonly notes: Set<string>
  /** For each kind, how many were left out, and the first few with their places. */
  readonly skipped: Map<string, { count: number; readonly examples: string[] }>
}

/** Throws the fault of this row, if it has one. */
type RowTaker = (key: string, value: RowValue, line: number) => void

/** Reading ended early, since so many rows were broken. */
class Enough extends Error {}

export class Reading implements RowSink {
  readonly account: Account = { files: 0, lines: 0, rows: 0, notes: new Set(), skipped: new Map() }
  readonly #take: RowTaker
  readonly #isSingle: boolean
  readonly #files: string[] = []
  readonly #problems: string[] = []
  #code: ErrorCode | undefined
  #keyColumn: string | undefined

  constructor(isSingle: boolean, take: RowTaker) {
    this.#isSingle = isSingle
    this.#take = take
  }

  beginFile(name: string, isRead: boolean): void {
    this.#files.push(name)
    if (isRead) this.account.files++
  }

  countLines(lines: number): void {
    this.account.lines += lines
  }

  positionOf(line: number): number {
    return (this.#files.length - 1) * LINES_PER_FILE + line
  }

  /** Such as "line 7", or among several files "b.csv, line 7". */
  placeOf(position: number): string {
    const file = this.#files[Math.floor(position / LINES_PER_FILE)]
    const line = position % LINES_PER_FILE
    if (line === 0) return file
    return this.#isSingle ? `line ${line}` : `${file}, line ${line}`
  }

  row(line: number, key: string | undefined, value: RowValue): void {
    this.account.rows++
    try {
      this.#take(key ?? `${this.account.rows}`.padStart(NUMBER_DIGITS, '0'), value, line)
    } catch (error) {
      if (!(error instanceof BlindKvError && ROW_FAULTS.includes(error.code))) throw error
      this.problem(line, error.message, error.code)
    }
  }

  problem(line: number, message: string, code: ErrorCode = 'BAD_ROWS'): void {
    this.#code ??= code
    const count = this.#problems.push(`${this.placeOf(this.positionOf(line))}: ${message}`)
    if (count === MOST_PROBLEMS) throw new Enough()
  }

  skipped(line: number, what: string, text?: string): void {
    const kind = this.account.skipped.get(what) ?? { count: 0, examples: [] }
    this.account.skipped.set(what, kind)
    if (++kind.count > QUOTED_OF_EACH_KIND) return
    const place = this.placeOf(this.positionOf(line))
    kind.examples.push(text === undefined ? place : `${quote(text)} (${place})`)
  }

  note(text: string): void {
    if (this.account.notes.size < MOST_NOTES) this.account.notes.add(text)
  }

  keyColumn(line: number, name: string): void {
    this.#keyColumn ??= name
    this.note(`the key is the column ${quote(this.#keyColumn)}`)
    if (name.toLowerCase() === this.#keyColumn.toLowerCase()) return
    const names = `${quote(name)} here and ${quote(this.#keyColumn)} in the first file`
    throw brokenAt(line, `the key would be the column ${names}: name it with --key`)
  }

  /** Waits for the reading, and throws if it or any row failed. */
  async check(reading: Promise<void>): Promise<Account> {
    let outcome = 'the input was refused'
    try {
      await reading
    } catch (error) {
      if (error instanceof Enough) outcome = 'stopped after these rows'
      else if (error instanceof BlindKvError && error.code !== 'DISK_FULL') this.#endWith(error)
      else throw error
    }
    if (!this.#code) return this.account
    const list = this.#problems.map((problem) => `\n${problem}`.replaceAll('\n', '\n  ')).join('')
    throw new BlindKvError(this.#code, `${outcome}, and nothing was changed:${list}`)
  }

  #endWith({ code, message }: BlindKvError): void {
    const file = this.#files.at(-1) ?? ''
    this.#code ??= code
    this.#problems.push(this.#isSingle || message.includes(file) ? message : `${file}, ${message}`)
  }
}
