import type { Language } from '@blindkv/shared'
import type { LookupOptions } from '../../options.ts'

/** A cell as a file would have it, or a `Date`. Null is an empty cell. */
export type Operand = string | number | boolean | Date | null

/** All that are given must hold. An empty cell meets only `null` itself, or an `in` that has it. */
export interface Condition {
  readonly in?: readonly Operand[]
  readonly not?: Operand | readonly Operand[]
  readonly gt?: Operand
  readonly gte?: Operand
  readonly lt?: Operand
  readonly lte?: Operand
  readonly prefix?: string
}

/** By column. All must hold, and one that is undefined is left out. */
export type Where = Readonly<Record<string, Operand | Condition | undefined>>

interface PageOptions extends Omit<LookupOptions, 'grant'> {
  readonly where?: Where
  /** At most 256, and 10 by default. The server sees it. */
  readonly limit?: number
}

export interface SearchOptions extends PageOptions {
  /** For search as you type: the last word also matches those that begin with it. */
  readonly prefix?: boolean
}

export interface FindOptions extends PageOptions {
  readonly offset?: number
}

/** The `--show` columns, as they are stored. */
export type Shown = Record<string, unknown>

export interface Summary<Fields = Shown> {
  readonly key: string
  readonly fields: Fields
}

export interface Hit<Fields = Shown> extends Summary<Fields> {
  /** BM25's. */
  readonly score: number
}

export interface Found<Fields = Shown> {
  readonly count: number
  readonly rows: Summary<Fields>[]
}

export interface ExcerptOptions {
  /** The table's. English by default. */
  readonly language?: Language
  readonly prefix?: boolean
  /** The most characters, 200 by default. */
  readonly length?: number
}

export interface Excerpt {
  /** Plain text, and never HTML. An ellipsis stands for what is cut off. */
  readonly text: string
  /** Where the matching words are in it, in order. */
  readonly matches: { readonly start: number; readonly end: number }[]
}
