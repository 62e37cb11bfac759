import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { readJson } from '../../src/import/json.ts'
import { inPieces, rowsOf } from './support.ts'

const ROW = '{"id": 9007199254740993, "2": 1.10, "big": 1e999, "text": "a \\" b"}'

test.each([
  ['a.jsonl', `\ufeff${ROW}\r\n\r\n`],
  ['a.json', `[\n  ${ROW.replaceAll(', ', ',\n  ')}\n]\n`],
  ['unnamed', `${ROW}\n${ROW}`],
  ['a.json', `${ROW}\n${ROW}`],
  ['unnamed', `[${ROW}]`],
  ['a.jsonl', `[${ROW}]`],
])('%s keeps numbers and order as they were written', async (name, content) => {
  expect(await rowsOf(name, content)).toEqual({
    '9007199254740993': '{"id":9007199254740993,"2":1.10,"big":1e999,"text":"a \\" b"}',
  })
  expect(await rowsOf(name, content, { key: 'TEXT', value: ['2'] })).toEqual({ 'a " b': '1.10' })
})

test("the first row's first column is the key of every row", async () => {
  const file = '{"k":"a","v":"é"}\n{"v":null,"k":"b"}\n{"k":"c","vBase64":"AAE="}'
  expect(await rowsOf('a.jsonl', file, { value: ['v'] })).toEqual({
    a: 'é',
    b: 'null',
    c: '\0\x01',
  })
})

test('an object maps keys to values, and an array of strings lists keys', async () => {
  expect(await rowsOf('a.json', '{"a": "x", "b": {"n": 1}}')).toEqual({ a: 'x', b: '{"n":1}' })
  expect(await rowsOf('a.json', '{"b": {"n": 1}}', { value: ['n'] })).toEqual({ b: '1' })
  expect(await rowsOf('a.json', '["a", 7]')).toEqual({ a: '', 7: '' })
  expect(await rowsOf('a.json', ' [ ] ')).toEqual({})
})

test('any array reads the same wherever its text is cut', async () => {
  const property = fc.property(
    fc.array(fc.jsonValue()),
    fc.integer({ min: 1, max: 9 }),
    async (values, size) => {
      const rows = values.map((value, key) => ({ key, value }))
      const text = JSON.stringify(rows, null, 2)
      const found = []
      const sink = { row: (_line, _key, value) => found.push(value.json), keyColumn() {} }
      await readJson({ text: inPieces(text, size) }, {}, sink)
      expect(found).toEqual(rows.map((row) => JSON.stringify(row)))
    },
  )
  await fc.assert(property, { seed: 3, numRuns: 200 })
})

test.each([
  [
    'a.jsonl',
    '{"k":1}\n{"k":\n{"x":2}\n',
    /line 2: not valid JSON.*\n.*line 3: no column is named "k"/,
  ],
  ['a.jsonl', '{"k":null}', /line 1: the key "null" is not text/],
  ['a.jsonl', '{"k":"\\ud800"}', /line 1: .*lone surrogate/],
  ['a.jsonl', '{"k":1,"k":2}', /line 1: 2 columns are named "k"/],
  ['a.jsonl', '{"k":1}\n[1,2]', /line 2: .* is not an object/],
  ['a.json', '[\n{"k":1,"v":1},\n\n{"k":1,"v":2}]', /line 4: .* on line 2/],
  ['a.json', '{"a":1,\n"a":2}', /line 2: the key "a"/],
  ['a.json', '[{"k":1},\n{"k":2', /line 2: not valid JSON/],
  ['a.json', '[{"k":1},]', /line 1: not valid JSON/],
  ['a.json', '{"k":\n1}{"k":2}', /line 2: .*--format jsonl/],
  ['a.json', '{"count":1,"data":[{"k":1}]}', /"data" .*\n.*--format map\n.*jq/],
  ['a.json', '{"a":[{"k":1}],"b":[{"k":2}]}', /--format map/],
  ['a.json', '{"id":{"0":"A"},"name":{"0":"Alpha"}}', /"id" on line 1 could be a key/],
  ['unnamed', '{"a":1,"b":2}', /--format jsonl\n.*--format json/],
  ['a.json', '7', /not an array or an object/],
  ['a.json', '['.repeat(2000), /nested more than 1024 deep/],
  ['a.jsonl', `{"k":1,"v":[${'[],'.repeat(2 ** 20)}0]}`, /line 1: a row is longer/],
])('broken file %# is refused with its cause', async (name, content, message) => {
  await expect(rowsOf(name, content)).rejects.toThrow(message)
})

test('a map of lists is read when it is named, or has too many keys for a wrapper', async () => {
  expect(await rowsOf('a.json', '{"a":[{"n":1}]}', { format: 'map' })).toEqual({ a: '[{"n":1}]' })
  const lists = Object.fromEntries(Array.from({ length: 33 }, (_, key) => [`k${key}`, [{ key }]]))
  expect((await rowsOf('a.json', JSON.stringify(lists))).k32).toBe('[{"key":32}]')
})

test('several values make an object', async () => {
  expect(await rowsOf('a.jsonl', ROW, { value: ['big', '2'] })).toEqual({
    '9007199254740993': '{"big":1e999,"2":1.10}',
  })
})
