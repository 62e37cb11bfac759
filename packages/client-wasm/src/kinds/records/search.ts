// With c conditions, the range from 0 to 1 is cut into c + 1 bands. Each condition that a record
// meets lifts it by a band, and its score, scaled so that the highest possible one fits, says where
// in its band it is.
import { SCORE_TOLERANCE } from '@blindkv/shared'
import { BM25, RARITY_UNIT } from '@blindkv/shared/records'
import type { Connection } from '../../connection.ts'
import type { Caller } from '../../progress.ts'
import { inTwoRounds, limitOf, type Question } from './rounds.ts'
import { countTerms, parseWords } from './terms.ts'
import type { Hit, SearchOptions } from './types.ts'
import { parseWhere, weighCells } from './where.ts'

interface Best {
  readonly records: number[]
  readonly scores: number[]
}

/** Those that lie furthest above `floor`, and by more than noise could put them. */
function bestOf(results: Float32Array, count: number, floor: number, limit: number): Best {
  const [records, scores]: number[][] = [[], []]
  let least = limit > 0 ? SCORE_TOLERANCE : 1
  for (let record = 0; record < count; record++) {
    // Noise takes a result of zero round to just below 1.
    const score = ((results[record] + SCORE_TOLERANCE) % 1) - SCORE_TOLERANCE - floor
    if (score <= least) continue
    const at = scores.findLastIndex((other) => other >= score) + 1
    records.splice(at, 0, record)
    scores.splice(at, 0, score)
    if (records.length < limit) continue
    records.length = scores.length = limit
    least = scores[limit - 1]
  }
  return { records, scores }
}

export async function search<Fields>(
  connection: Connection,
  caller: Caller,
  text: string,
  options: SearchOptions,
): Promise<Hit<Fields>[]> {
  const [words, conditions] = [parseWords(text, options.prefix), parseWhere(options.where)]
  const limit = limitOf(options.limit)
  const weigh: Question<Best>['weigh'] = (weights, { search, filters }, dictionary) => {
    const { terms, rarities, fullWeight, cells } = dictionary
    const band = 1 / (conditions.size + 1)
    const counts = countTerms(words, search?.language ?? 'none', dictionary)
    const highest = [...counts].reduce((sum, [row, count]) => sum + count * rarities[row], 0)
    const scale = (band - 2 * SCORE_TOLERANCE) / Math.max(highest, 1)
    for (const [row, count] of counts) weights[row] = (count * rarities[row] * scale) / fullWeight
    const errors = weighCells(weights.subarray(terms.length), band, conditions, filters, cells)
    const unit = ((BM25.k1 + 1) * RARITY_UNIT) / scale
    const choose = (results: Float32Array): Best => {
      const { records, scores } = bestOf(results, dictionary.records, 1 - band, limit)
      return { records, scores: scores.map((score) => score * unit) }
    }
    return { errors, choose }
  }
  const question = { part: 'ranks', limit, weigh } as const
  const [{ scores }, found] = await inTwoRounds<Best, Fields>(connection, caller, question)
  return found.map(({ key, fields }, at) => ({ key, score: scores[at], fields }))
}
