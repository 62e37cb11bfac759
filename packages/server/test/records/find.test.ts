import { DatabaseSync } from 'node:sqlite'
import * as fc from 'fast-check'
import { afterAll, expect, test } from 'vitest'
import { recordingClient, startServer } from '../support/index.ts'
import { rowsOf } from './corpus.ts'

const server = await startServer()
const { client, wire } = await recordingClient(server.url)
afterAll(() => client.close().then(server.close))

const CELLS = {
  small: fc.noBias(fc.integer({ min: -3, max: 3 })),
  price: fc.noBias(fc.integer({ min: -5000, max: 5000 })).map((cents) => cents / 100),
  state: fc.constantFrom('tx', 'ok', 'ny', 'nj', 'n'),
  code: fc.noBias(fc.string({ unit: fc.constantFrom(...'abc'), minLength: 1, maxLength: 4 })),
  flag: fc.constantFrom('yes', 'no'),
}
const isText = (column: string) => ['state', 'code', 'flag'].includes(column)
const SIGNS = { gt: '>', gte: '>=', lt: '<', lte: '<=' }

/** A condition on a column, and the same in SQL. */
function conditionsOn(column: string) {
  const [cell, list] = [CELLS[column], fc.array(CELLS[column], { maxLength: 4 })]
  const literal = (value) => (isText(column) ? `'${value}'` : value)
  const bound = fc.tuple(fc.constantFrom(...Object.keys(SIGNS)), cell)
  return fc.oneof(
    cell.map((value) => [value, `${column} = ${literal(value)}`]),
    fc.constantFrom([null, `${column} IS NULL`], [{ not: null }, `${column} IS NOT NULL`]),
    list.map((values) => [{ in: values }, `${column} IN (${values.map(literal)})`]),
    cell.map((value) => [{ not: value }, `${column} <> ${literal(value)}`]),
    fc
      .uniqueArray(bound, { minLength: 1, maxLength: 2, selector: ([sign]) => sign })
      .map((bounds) => [
        Object.fromEntries(bounds),
        bounds.map(([sign, value]) => `${column} ${SIGNS[sign]} ${literal(value)}`).join(' AND '),
      ]),
    ...(isText(column) ? [cell.map((x) => [{ prefix: x }, `${column} LIKE '${x}%'`])] : []),
  )
}

const mapValues = (columns: string[], make) => Object.fromEntries(columns.map((x) => [x, make(x)]))

// The number of filters sets how many records share a result. Each fills several ciphertexts.
test.each([
  { filters: 5, count: 13_001, numRuns: 40 },
  { filters: 1, count: 33_003, numRuns: 8 },
])('agrees with SQLite on $filters filters', async ({ filters, count, numRuns }) => {
  const columns = Object.keys(CELLS).slice(0, filters)
  const cells = mapValues(columns, (column) => fc.option(CELLS[column], { freq: 10 }))
  const records = Array.from(
    await fc.sample(fc.record(cells), { seed: 2, numRuns: count }),
    (record, at) => ({ id: `r${at}`, ...record }),
  )
  const database = new DatabaseSync(':memory:')
  const picks = ['id', ...columns].map((column) => `value ->> '${column}' AS ${column}`)
  database
    .prepare(`CREATE TABLE t AS SELECT ${picks} FROM json_each(?)`)
    .run(JSON.stringify(records))
  const fields = columns.map((column) => ({ column, type: isText(column) ? 'text' : 'number' }))
  const kind = { name: 'records', filters: fields, show: ['small'] }
  await server.table('t').replace(rowsOf(records), { kind })

  const agrees = async (conditions, offset: number) => {
    const where = mapValues(Object.keys(conditions), (column) => conditions[column][0])
    const sql = ['TRUE', ...Object.values(conditions).map(([, sql]) => sql)].join(' AND ')
    const all = database.prepare(`SELECT id, small FROM t WHERE ${sql} ORDER BY id`).all()
    expect(await client.table('t').find({ where, limit: 3, offset })).toEqual({
      count: all.length,
      rows: all.slice(offset, offset + 3).map(({ id, small }) => ({ key: id, fields: { small } })),
    })
  }
  const conditions = fc.record(mapValues(columns, conditionsOn), { requiredKeys: [] })
  await fc.assert(fc.property(conditions, fc.nat(50), agrees), { seed: 3, numRuns })
})

test('a limit of 0 counts in one round, and text ignores case and accents', async () => {
  const records = ['Énergie', ' energie ', 'ENERGIE  verte', 'Eau'].map((x, at) => ({
    id: `${at}`,
    x,
  }))
  const kind = { name: 'records', filters: [{ column: 'x' }] }
  await server.table('texts').replace(rowsOf(records), { kind })
  const count = async (x) => (await client.table('texts').find({ where: { x }, limit: 0 })).count
  expect([await count('energie'), await count({ prefix: 'Énergie v' })]).toEqual([2, 1])
  expect([await count(undefined), await count({ not: ['eau', 'énergie'] })]).toEqual([4, 1])
  expect(await wire.during(() => count('eau'))).toHaveLength(1)
})

test.each([
  [{ where: [] }, /must be an object/],
  [{ where: { x: ['a'] } }, /"x" has a list/],
  [{ where: { x: { like: 'a' } } }, /"like", which is none of in, not/],
  [{ where: { x: { in: 'a' } } }, /needs a list of values for "in"/],
  [{ where: { x: { gt: {} } } }, /needs one value for "gt"/],
  [{ limit: 257 }, /limit must be a whole number from 0 to 256/],
  [{ offset: -1 }, /offset must be/],
])('refuses %j before anything is sent', async (options, message) => {
  const refusing = () => expect(client.table('any').find(options)).rejects.toThrow(message)
  expect(await wire.during(refusing)).toEqual([])
})

test('refuses values that no client would take as a dictionary', async () => {
  const records = Array.from({ length: 140 }, (_, at) => ({
    id: `${at}`,
    x: `${at}`.padEnd(1e6, 'x'),
  }))
  const kind = { name: 'records', filters: [{ column: 'x' }] }
  await expect(server.table('wide').replace(rowsOf(records), { kind })).rejects.toThrow(
    'at most 134,217,728 bytes of distinct words and values',
  )
})
