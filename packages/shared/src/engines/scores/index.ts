/** A sparse matrix times an encrypted vector, with one result for every column. All is modulo 1. */

import * as v from 'valibot'
import { FORMAT, integer, LAYOUT_FIELDS } from '../../format.ts'
import { PRESETS } from '../../presets.ts'
import { sum } from '../../sizes.ts'
import { vectorBytes } from '../bucket/index.ts'

const { scores } = FORMAT
const { degree } = PRESETS.bucket

const schema = v.object({
  engine: v.literal('scores'),
  preset: v.literal('bucket'),
  ...LAYOUT_FIELDS,
  /** The last is for the checks. */
  rows: integer(1, scores.maxRows + 1),
  /** Each fills one ciphertext: its columns, and then some whose results the client can predict. */
  pages: integer(1, scores.maxPages),
})

export type ScoresLayout = v.InferOutput<typeof schema>

export const COLUMNS_PER_PAGE = degree - scores.checksPerPage

/** A result is further than this from the truth less than once in 2^40 products. */
export const SCORE_TOLERANCE = 0.5 / scores.levels

/** A check's one entry. Neighbouring pages have other ones, so they cannot pass for each other. */
export const checkWeight = (page: number, check: number): number =>
  1 + ((page * scores.checksPerPage + check) % 255)

const queryBytes = ({ rows }: ScoresLayout): number => vectorBytes(rows)

export const scoresFormat = {
  schema,
  queryBytes,
  // A damaged scalar would spoil only the columns with an entry in its row, and pass unseen.
  checkedBytes: queryBytes,
  keysPerReply: (): number => 1,
  replyCiphertextBytes: ({ pages }: ScoresLayout): number =>
    (pages * degree * sum(scores.replyBits)) / 8,
}
