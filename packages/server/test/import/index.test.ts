import { describe, expect, test } from 'vitest'
import { planIndex } from '../../src/import/index-flags.ts'
import { Survey } from '../../src/import/survey.ts'
import { importedFrom } from './support.ts'

const planOf = (flags, kind = { name: 'values' }, format = 'csv', access = 'public') =>
  planIndex(format, flags, { kind, access })

/** The index that these files end up with. */
async function indexOf(files, flags, old?) {
  const plan = planOf(flags, old)
  const options = { kind: plan.kind, survey: new Survey(plan, false) }
  return (await importedFrom(files, Object.keys(files), options)).info.kind
}

const column = (cells) => ({ 'a.csv': `id,x\n${cells.map((x, at) => `k${at},"${x}"\n`).join('')}` })
const fieldOf = async (type, cells, old?) =>
  (await indexOf(column(cells), { filter: [`x:${type}`] }, old)).filters[0]

describe('spellings', () => {
  test.each([
    ['date', ['1/2/2020', 'NA', '1/13/2020'], { order: 'mdy' }],
    ['date', ['13.1.2020', '1.2.2020'], { order: 'dmy' }],
    ['date', ['2020-01-02', '3/3/2020'], {}],
    ['date-dmy', ['1/2/2020'], { order: 'dmy' }],
    ['number', ['1,234', '1,234.5'], { decimal: '.' }],
    ['number', ['1,234', '1,5'], { decimal: ',' }],
    ['number', ['1.234', '1.234.567'], { decimal: ',' }],
    ['number', ['1', '2'], {}],
  ])('a %s column of %j has %j', async (type, cells, spelling) => {
    expect(await fieldOf(type, cells)).toEqual({
      column: 'x',
      type: type.split('-')[0],
      ...spelling,
    })
  })

  test.each([
    ['date', ['2020-01-01', '1/2/2020'], /line 3: "1\/2\/2020".*x:date-dmy.*x:date-mdy/s],
    ['number', ['1,234'], /line 2: "1,234".*x:number-point.*x:number-comma/s],
    ['date', ['13/1/2020', '1/13/2020'], /line 3: .*day first.*see "13\/1\/2020" on line 2/],
    ['number-comma', ['1.5'], /line 2: the column "x" has "1.5", which .* decimal comma$/],
    ['number', ['1.5', 'many', '2', 'few'], /line 3: .*"many", which is not a number\n.*line 5/],
  ])('a %s column of %j is refused', (type, cells, message) =>
    expect(fieldOf(type, cells)).rejects.toThrow(message),
  )

  test("the old table's spelling holds unless the new cells show another", async () => {
    const old = await indexOf(column(['1/13/2020']), { filter: ['x:date'] })
    expect((await fieldOf('date', ['1/2/2020'], old)).order).toBe('mdy')
    const { filters } = await indexOf(column(['1/2/2020', '13/1/2020']), {}, old)
    expect(filters).toEqual([{ column: 'x', type: 'date', order: 'dmy' }])
  })

  test('a later file settles an earlier one, and a fault names its file', async () => {
    const files = (cell) => ({ ...column(['1.234']), 'b.csv': `id,x\nz,${cell}\n` })
    expect((await indexOf(files('1.5'), { filter: ['x:number'] })).filters[0].decimal).toBe('.')
    await expect(indexOf(files('?'), { filter: ['x:number'] })).rejects.toThrow(/b\.csv, line 2/)
  })
})

describe('names', () => {
  const lines = (...rows) => ({ 'a.jsonl': rows.join('\n') })

  test('they match in any case and spacing, in whichever row first has them', async () => {
    const files = lines('{"id":1}', '{"id":2,"Market Cap":3,"dc:title":"a","__proto__":1}')
    const flags = {
      search: ['dc:title'],
      filter: ['market_cap:NUMBER', 'dc:title'],
      show: ['__proto__'],
    }
    expect(await indexOf(files, flags)).toMatchObject({
      search: { columns: ['dc:title'] },
      filters: [{ column: 'Market Cap', type: 'number' }, { column: 'dc:title' }],
      show: ['__proto__'],
    })
  })

  test.each([
    [{ search: ['constructor'] }, 'no column is named "constructor" (found "id", "year", "Year")'],
    [{ filter: ['id:int'] }, 'The types of a filter are text, number'],
    [{ filter: ['id', 'ID:number'] }, 'names the column "id" twice'],
    [{ filter: ['year'] }, 'line 2: the column "year" is spelt "Year" here'],
  ])('%j is refused', (flags, message) =>
    expect(indexOf(lines('{"id":1,"year":1}', '{"id":2,"Year":1}'), flags)).rejects.toThrow(
      message,
    ),
  )

  test("a column of the old table's index that the input lacks is named as such", async () => {
    const old = planOf({ filter: ['gone'] }).kind
    await expect(indexOf(column([1]), { search: true }, old)).rejects.toThrow(/"gone".*--no-filter/)
  })

  test('a row must be an object, and an empty table takes any name', async () => {
    await expect(indexOf({ 'a.json': '["a"]' }, { search: true })).rejects.toThrow('JSON object')
    expect((await indexOf({ 'a.json': '[]' }, { search: ['a'] })).search.columns).toEqual(['a'])
  })
})

test.each([
  [{ 'a.csv': 'x,y\na,1\n\na,1\n', 'b.csv': 'y,x\n2,b\n' }, '{"y":"2","x":"b"}'],
  [{ 'a.jsonl': '{"x":null}\n{}\n', 'b.jsonl': '{"x":[]}\n' }, '{"x":[]}'],
])('rows with no key are numbered, across files', async (files, last) => {
  const { table } = await importedFrom(files, Object.keys(files), { numberRows: true })
  expect(Object.keys(table)).toEqual(['00000001', '00000002', '00000003'])
  expect(table['00000003']).toBe(last)
})

describe('flags', () => {
  test.each([
    [{ search: true }, 'csv', 'known-keys', 'must be public'],
    [{ search: true }, 'lines', 'public', 'the lines format has none'],
    [{ search: true, value: ['a'] }, 'csv', 'public', 'a single --value'],
    [{ search: true, onDuplicate: 'list' }, 'csv', 'public', '--on-duplicate list'],
    [{ search: ['name'] }, 'files', 'public', '(found "title", "body")'],
    [{ filter: ['a'], language: 'french' }, 'csv', 'public', '--language needs --search'],
    [{ show: ['a'] }, 'csv', 'public', '--show needs'],
    [{ search: Array(33).fill('a') }, 'csv', 'public', 'at most 32'],
  ])('case %# is refused with no row read', (flags, format, access, message) => {
    expect(() => planOf(flags, undefined, format, access)).toThrow(message)
  })

  test('a replacement changes only what it names', () => {
    const old = planOf({
      search: ['a'],
      language: 'french',
      filter: ['n:number'],
      show: ['a'],
    }).kind
    expect(planOf({}, old).kind).toEqual(old)
    expect(planOf({ search: true, filter: ['N', 'b'], show: false }, old).kind).toMatchObject({
      search: { columns: [], language: 'french' },
      filters: [{ type: 'number' }, { type: 'text' }],
      show: [],
    })
    expect(planOf({ search: false }, old).kind).toEqual({ ...old, search: undefined })
    expect(planOf({ search: false, filter: false }, old)).toBeUndefined()
  })
})
