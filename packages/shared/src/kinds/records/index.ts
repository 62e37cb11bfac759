import * as v from 'valibot'

/** Snowball's stemmers. */
export const LANGUAGES = [
  'none',
  'arabic',
  'armenian',
  'basque',
  'catalan',
  'czech',
  'danish',
  'dutch',
  'english',
  'finnish',
  'french',
  'german',
  'hungarian',
  'irish',
  'italian',
  'norwegian',
  'portuguese',
  'romanian',
  'russian',
  'slovene',
  'spanish',
  'swedish',
  'tamil',
  'turkish',
] as const
export type Language = (typeof LANGUAGES)[number]

export const CELL_TYPES = ['text', 'number', 'date', 'ip'] as const

/** In each list of a table's settings. */
export const MOST_COLUMNS = 32
export const LONGEST_DICTIONARY_BYTES = 128 * 2 ** 20

const column = v.pipe(v.string(), v.maxLength(256))

const fieldSchema = v.object({
  column,
  type: v.optional(v.picklist(CELL_TYPES), 'text'),
  /** How the column's cells are spelt, where a cell alone would have two readings. */
  decimal: v.optional(v.picklist(['.', ','])),
  order: v.optional(v.picklist(['dmy', 'mdy'])),
})

/** A column whose cells are compared. */
export type Field = v.InferOutput<typeof fieldSchema>

const listOf = <Item extends v.GenericSchema>(item: Item) =>
  v.optional(v.pipe(v.array(item), v.maxLength(MOST_COLUMNS)), () => [])

/** Rows that can also be searched and filtered. */
export const recordsKind = v.object({
  name: v.literal('records'),
  /** A value is a JSON object of columns, or a file, whose columns are `title` and `body`. */
  values: v.optional(v.picklist(['json', 'files']), 'json'),
  search: v.optional(
    v.object({
      /** The first weighs more. With none named, every column of text. */
      columns: listOf(column),
      language: v.optional(v.picklist(LANGUAGES), 'english'),
    }),
  ),
  filters: listOf(fieldSchema),
  /** The columns that a result carries. */
  show: listOf(column),
})

export type RecordsKind = v.InferOutput<typeof recordsKind>
