export const FORMATS = ['csv', 'jsonl', 'json', 'lines', 'hibp', 'credentials'] as const
export type Format = (typeof FORMATS)[number]

export interface ReadOptions {
  /** The column that holds the key. By default the first. */
  readonly key?: string
  /** The column that holds the value. By default the whole row, as JSON. */
  readonly value?: string
  readonly separator?: string
  readonly minCount?: number
}

/** Where a reader sends what it finds. Lines count from 1. */
export interface RowSink {
  row(line: number, key: string, value: string | Uint8Array): void
  /** A broken row. Reading goes on, to report several at once. */
  problem(line: number, message: string): void
  /** Counts something left out on purpose, such as "rows with a count of 0". */
  skipped(what: string): void
  /** A choice that the reader made, for the summary. */
  note(text: string): void
}

/** A file's text, in pieces that are cut anywhere. */
export type Text = AsyncIterable<string>

export type FormatReader = (text: Text, options: ReadOptions, sink: RowSink) => Promise<void>
