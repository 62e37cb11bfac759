/** The scores engine's "key" is a weight for each row, and its "row" a result for each column. */

import {
  COLUMNS_PER_PAGE,
  checkWeight,
  FORMAT,
  PRESETS,
  SCORE_TOLERANCE,
  type ScoresLayout,
} from '@blindkv/shared'
import { hexToBytes } from '@noble/hashes/utils.js'
import { damaged } from '../crypto/checks.ts'
import type { Secret } from '../crypto/secret.ts'
import { readCoefficients, readerOf } from './coefficients.ts'
import { encryptVectors } from './product.ts'

const { degree, plainModulus } = PRESETS.bucket
const { checksPerPage, replyBits } = FORMAT.scores

/** For the checks' row. Its multiples lie far from each other, and from zero. */
const CHECK = (Math.sqrt(5) - 1) / 2

/** `weights` are the bytes of a `Float64Array`. */
export function encryptScoresQuery(
  secret: Secret,
  { rows, salt }: ScoresLayout,
  weights: Uint8Array,
): Uint8Array[] {
  const vector = new Float64Array(rows).fill(CHECK, rows - 1)
  new Uint8Array(vector.buffer).set(weights)
  return encryptVectors(secret, hexToBytes(salt), [vector])
}

export const resultBytes = ({ pages }: ScoresLayout): number =>
  pages * COLUMNS_PER_PAGE * Float32Array.BYTES_PER_ELEMENT

/** The bytes of a `Float32Array`, with each result from 0 to 1. */
export function decryptScoresReply(
  secret: Secret,
  { pages }: ScoresLayout,
  reply: Uint8Array,
): Uint8Array {
  const [results, take] = [new Float32Array(pages * COLUMNS_PER_PAGE), readerOf(reply)]
  let worst = 0
  for (let page = 0; page < pages; page++) {
    const parts = replyBits.map((bits) => readCoefficients(take, degree, bits))
    const plain = secret.decryptCoefficients(parts)
    for (let at = 0; at < degree; at++) plain[at] /= plainModulus
    results.set(plain.subarray(0, COLUMNS_PER_PAGE), page * COLUMNS_PER_PAGE)
    for (let check = 0; check < checksPerPage; check++) {
      const error = plain[COLUMNS_PER_PAGE + check] - CHECK * checkWeight(page, check)
      worst = Math.max(worst, Math.abs(error - Math.round(error)))
    }
  }
  if (worst > SCORE_TOLERANCE) throw damaged('its checks have other results than they should')
  return new Uint8Array(results.buffer)
}
