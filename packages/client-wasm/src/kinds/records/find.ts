import { packingFor } from '@blindkv/shared/records'
import type { Connection } from '../../connection.ts'
import type { Caller } from '../../progress.ts'
import { checkCount, inTwoRounds, limitOf, type Question } from './rounds.ts'
import type { FindOptions, Found } from './types.ts'
import { parseWhere, weighCells } from './where.ts'

interface Page {
  readonly count: number
  readonly records: number[]
}

export async function find<Fields>(
  connection: Connection,
  caller: Caller,
  options: FindOptions,
): Promise<Found<Fields>> {
  const [conditions, limit] = [parseWhere(options.where), limitOf(options.limit)]
  const offset = checkCount('offset', options.offset ?? 0)
  const weigh: Question<Page>['weigh'] = (weights, { filters }, { cells, records: all }) => {
    const { base, places, levels } = packingFor(filters.length)
    const errors = weighCells(weights, 1 / levels, conditions, filters, cells)
    const choose = (results: Float32Array): Page => {
      const records: number[] = []
      let count = 0
      let digits = 0
      for (let record = 0; record < all; record++) {
        if (record % places.length === 0) {
          digits = Math.round(results[record / places.length] * levels) % levels
        }
        const isMatch = Number(digits % base === conditions.size)
        if (isMatch & Number(count >= offset) & Number(count < offset + limit)) records.push(record)
        count += isMatch
        digits = Math.floor(digits / base)
      }
      return { count, records }
    }
    return { errors, choose }
  }
  const question = { part: 'matches', limit, weigh } as const
  const [{ count }, rows] = await inTwoRounds<Page, Fields>(connection, caller, question)
  return { count, rows }
}
