export const FORMATS = [
  'csv',
  'jsonl',
  'json',
  'map',
  'lines',
  'hosts',
  'hibp',
  'credentials',
  'files',
] as const
export type Format = (typeof FORMATS)[number]

export const DUPLICATE_RULES = ['first', 'last', 'list'] as const
export type DuplicateRule = (typeof DUPLICATE_RULES)[number]

/** What `--separator none` stands for. */
export const NO_SEPARATOR = '\0\0\0\0'

/** The flags that only some formats take. */
export interface ReadOptions {
  /** The column that holds the key. By default the first. */
  readonly key?: string
  /** The key is the row's number in the whole input. */
  readonly numberRows?: boolean
  /** One column is stored bare, and several as a JSON object. By default the whole row is. */
  readonly value?: readonly string[]
  readonly separator?: string
  readonly columns?: readonly string[]
  readonly headerLine?: number
  readonly quote?: 'double' | 'none'
  readonly escape?: 'backslash' | 'none'
  readonly shortRows?: boolean
  readonly minCount?: number
}

/** JSON is marked, so that it does not become a string inside a list. */
export type RowValue = string | Uint8Array | { readonly json: string }

/** Where a reader sends what it finds. Lines count from 1. */
export interface RowSink {
  /** A row that is given no key gets its number. */
  row(line: number, key: string | undefined, value: RowValue): void
  /** A broken row. Reading goes on, to report several at once. */
  problem(line: number, message: string): void
  /** Counts something left out on purpose, under a plural such as "comments". */
  skipped(line: number, what: string, text?: string): void
  /** A choice that the reader made, for the summary. */
  note(text: string): void
  keyColumn(line: number, name: string): void
}

/** A file's text, in pieces that are cut anywhere but inside a CRLF. */
export type Text = AsyncIterable<string>

/** An opened file, to be read once. */
export interface Input {
  readonly file: string
  /** The start of the text, as evidence of how to read it. */
  readonly start: string
  /** `start` is all there is. */
  readonly isShort: boolean
  readonly text: Text
}

/** Resolves to the number of lines, if the format has rows on lines. */
export type FormatReader = (input: Input, options: ReadOptions, sink: RowSink) => Promise<number>
