import { COLUMNS_PER_PAGE, FORMAT, SCORE_TOLERANCE } from '@blindkv/shared'
import * as fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { entryOf, scoresMatrix } from '../../src/engines/scores.ts'
import { decodeRows } from '../../src/rows/chunk.ts'
import { directClient, SALT } from './direct.ts'

const client = directClient('bucket')
const ROWS = 5000
/** Of the weight 255, in a column. */
const MOST_ENTRIES = Math.floor(FORMAT.scores.heaviestColumn / 255 ** 2)
const weights = Float64Array.from(
  await fc.sample(fc.noBias(fc.nat(2 ** 24 - 1)), { seed: 1, numRuns: ROWS }),
  (x) => x / 2 ** 24,
)
const question = [new Uint8Array(weights.buffer)]
const rowsIn = (column: number, count: number) =>
  Array.from({ length: count }, (_, at) => (column * 7 + at * (1 + (column % 37))) % ROWS)

function build(columns: number, entries: number, shards = 1) {
  const { dimensions, chunks } = scoresMatrix(ROWS, columns, (column) =>
    Uint32Array.from(rowsIn(column, entries), (row) => entryOf(row, 255)),
  )
  const layout = { engine: 'scores', preset: 'bucket', salt: SALT, shards, ...dimensions }
  const table = client.build(
    layout,
    chunks.flatMap((chunk) => [...decodeRows(chunk)]),
  )
  onTestFinished(() => void table.release())
  return table
}

test.each([1, 3])('the heaviest columns keep far within the tolerance, in %i shards', (shards) => {
  const columns = 2 * COLUMNS_PER_PAGE + 5
  const [bytes] = build(columns, MOST_ENTRIES, shards).get(question)
  const errors = new Float32Array(bytes.buffer).slice(0, columns).map((result, column) => {
    const exact = rowsIn(column, MOST_ENTRIES).reduce((sum, row) => sum + 255 * weights[row], 0)
    return result - exact - Math.round(result - exact)
  })
  const deviation = Math.sqrt(errors.reduce((sum, x) => sum + x * x, 0) / columns)
  // The bound of 2^-40 needs 9 deviations. Many more would mean errors too small to be secure.
  expect(SCORE_TOLERANCE / deviation).toSatisfy((z) => z > 9.3 && z < 12)
})

test('a heavier column is refused', () => {
  expect(() => build(1, MOST_ENTRIES + 1)).toThrow(/does not fit its matrix/)
})

test('a query with one damaged scalar gives an error, though the checks hold', () => {
  const { layout, reply } = build(10, 3)
  const query = client.session.encryptQueries(layout, question)
  const read = (sent) => client.session.decryptReplies(layout, question, query, reply(sent))
  expect(read(query)).toHaveLength(1)
  expect(() => read(query.with(-300, query.at(-300) ^ 0x40))).toThrow(/checksum is wrong/)
})
