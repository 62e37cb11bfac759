// The two rounds of a search or a find: results for all records, and then a few summaries. Both
// come from one build. Whatever goes wrong with the question or with a reply, the same requests
// are made, and the error is thrown at the end.
import {
  BlindKvError,
  COLUMNS_PER_PAGE,
  MAX_KEYS_PER_LOOKUP,
  type RecordsKind,
} from '@blindkv/shared'
import { type Dictionary, packingFor, summarySchema } from '@blindkv/shared/records'
import { utf8ToBytes } from '@noble/hashes/utils.js'
import * as v from 'valibot'
import type { Connection } from '../../connection.ts'
import type { Values } from '../../engines/index.ts'
import { ask } from '../../lookup.ts'
import type { NamedManifest } from '../../manifest-cache.ts'
import { type Caller, duringStage } from '../../progress.ts'
import { withManifest } from '../../recovery.ts'
import { dictionaryOf } from './dictionary.ts'
import type { Summary } from './types.ts'

const FLAGS = { ranks: '--search', matches: '--filter' }

export interface Question<Choice extends { readonly records: readonly number[] }> {
  readonly part: keyof typeof FLAGS
  readonly limit: number
  /** Sets a weight for each row. */
  weigh(weights: Float64Array, kind: RecordsKind, dictionary: Dictionary): Weighed<Choice>
}

interface Weighed<Choice> {
  /** What is wrong with the question. */
  readonly errors: unknown[]
  /** At most `limit` records. */
  choose(results: Float32Array): Choice
}

export function checkCount(name: string, value: number, most = Number.MAX_SAFE_INTEGER): number {
  if (Number.isInteger(value) && value >= 0 && value <= most) return value
  throw new BlindKvError('BAD_OPTION', `${name} must be a whole number from 0 to ${most}`)
}

export const limitOf = (limit = 10): number => checkCount('limit', limit, MAX_KEYS_PER_LOOKUP)

function summaryOf<Fields>(value: Uint8Array | undefined): Summary<Fields> {
  try {
    const [key, fields] = v.parse(summarySchema, JSON.parse(new TextDecoder().decode(value)))
    return { key, fields: fields as Fields }
  } catch {
    throw new BlindKvError('BAD_REPLY', 'the reply is damaged: a record has no summary')
  }
}

/** All that is checked here is the same for every question. */
async function indexOf(
  connection: Connection,
  caller: Caller,
  { manifest }: NamedManifest,
  part: keyof typeof FLAGS,
): Promise<{ kind: RecordsKind; dictionary: Dictionary; rows: number }> {
  const { kind, parts, dictionary: named } = manifest
  const layout = parts[part]
  if (kind.name !== 'records' || !(part === 'ranks' ? kind.search : kind.filters.length)) {
    throw new BlindKvError('WRONG_KIND', `"${caller.table}" was not imported with ${FLAGS[part]}`)
  }
  if (layout?.engine !== 'scores' || !named) {
    const advice = "the server's log says why"
    throw new BlindKvError('WRONG_KIND', `the index of "${caller.table}" is not built: ${advice}`)
  }
  const [dictionary] = await Promise.all([
    dictionaryOf(connection, caller, named),
    connection.keyRings.bucket.take(0, caller),
  ])
  const { terms, rarities, cells, records } = dictionary
  const rows = cells.reduce((sum, own) => sum + own.length + 1, part === 'ranks' ? terms.length : 0)
  const perColumn = part === 'ranks' ? 1 : packingFor(cells.length).places.length
  const isWhole =
    rows + 1 === layout.rows &&
    rarities.length === terms.length &&
    cells.length === kind.filters.length &&
    records <= layout.pages * COLUMNS_PER_PAGE * perColumn
  if (isWhole) return { kind, dictionary, rows }
  throw new BlindKvError('BAD_REPLY', "the table's dictionary does not fit its manifest")
}

export async function inTwoRounds<Choice extends { readonly records: readonly number[] }, Fields>(
  connection: Connection,
  caller: Caller,
  { part, limit, weigh }: Question<Choice>,
): Promise<[Choice, Summary<Fields>[]]> {
  async function attemptWith(named: NamedManifest): Promise<() => [Choice, Summary<Fields>[]]> {
    const { kind, dictionary, rows } = await indexOf(connection, caller, named, part)
    const weights = new Float64Array(rows)
    const { errors, choose } = weigh(weights, kind, dictionary)
    const round = async (part: string, keys: Uint8Array[]): Promise<Values | undefined> => {
      const read = await ask(connection, caller, named, { part, keysFor: async () => keys }, {})
      return duringStage('decrypt', [caller], read).catch((error) => void errors.push(error))
    }
    const [results] = (await round(part, [new Uint8Array(weights.buffer)])) ?? []
    // The second round comes as late after a bad reply as after a good one.
    const zeros = new Float32Array(dictionary.records)
    const choice = choose(results ? new Float32Array(results.buffer) : zeros)
    const numbers = Array.from({ length: limit }, (_, at) =>
      utf8ToBytes(`${choice.records[at] ?? 0}`),
    )
    const values = limit > 0 ? await round('summaries', numbers) : []
    return () => {
      if (errors.length > 0) throw errors[0]
      return [choice, choice.records.map((_, at) => summaryOf<Fields>(values?.[at]))]
    }
  }
  // An error thrown inside `withManifest` could start the call again, which the server would see.
  return (await withManifest(connection, caller, part, attemptWith))()
}
