/** What the rows of a table's two matrices stand for. It travels as JSON, under gzip. */

import * as v from 'valibot'
import { FORMAT, integer } from '../../format.ts'

/** A cell as it is compared: a number for numbers and dates, and text for the rest. */
export type Cell = string | number

export const compareCells = (a: Cell, b: Cell): number => Number(a > b) - Number(a < b)

export const dictionarySchema = v.object({
  records: integer(0, 2 ** 32),
  /** In order. They are the first rows of `ranks`. */
  terms: v.array(v.string()),
  /** Each term's inverse document frequency, in units of `RARITY_UNIT`. */
  rarities: v.array(integer(1, 2 ** 16)),
  /** What a term's entry would be in a document that had nothing else, and that without end. */
  fullWeight: integer(1, 255),
  /**
   * For each filter, its distinct cells in order. Each filter has a row for null, and then one for
   * each of these. Those rows are the rest of `ranks`, and all of `matches`.
   */
  cells: v.array(v.array(v.union([v.string(), v.number()]))),
})

export type Dictionary = v.InferOutput<typeof dictionarySchema>

export const RARITY_UNIT = 1 / 64
export const BM25 = { k1: 1.2, b: 0.75 }

/**
 * A result of `matches` has a digit for each of a few records: how many conditions it meets.
 * `places` are the digits' values.
 */
export function packingFor(filters: number): { base: number; places: number[]; levels: number } {
  const [base, places] = [filters + 1, [1]]
  while (base ** (places.length + 1) <= FORMAT.scores.levels) places.push(base ** places.length)
  return { base, places, levels: base ** places.length }
}

/** A result's key and its shown columns. The part `summaries` has it under the record's number. */
export const summarySchema = v.tuple([v.string(), v.record(v.string(), v.unknown())])
