import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { forEachRow } from '../../src/import/csv-rows.ts'
import { imported, rowsOf } from './support.ts'

const CLEAN = 'Symbol,Name,Price\nNA,Zoë,1.50\nTRUE,b,2\n007,c,\nBRK.B,d,4\nABR$D,e,5\n'
const NAMES = { NA: 'Zoë', TRUE: 'b', '007': 'c', 'BRK.B': 'd', ABR$D: 'e' }

const VARIANTS = {
  clean: CLEAN,
  semicolons: CLEAN.replaceAll(',', ';').replace('1.50', '1,50'),
  tabs: CLEAN.replaceAll(',', '\t'),
  pipes: CLEAN.replaceAll(',', '|'),
  'spaces after commas': CLEAN.replaceAll(',', ', '),
  'every cell quoted': CLEAN.replace(/[^,\n]+/g, '"$&"').replaceAll(',', ';'),
  'a mark and CRLF': `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`,
  'line breaks of three kinds': CLEAN.replace('\n', '\r\n').replace('\n007', '\r007'),
  'quoted cells after spaces': CLEAN.replace(/[^,\n]+/g, '"$&"').replaceAll(',', ', '),
  'CR alone': CLEAN.replaceAll('\n', '\r'),
  "Excel's sep line": `sep=:\r\n${CLEAN.replaceAll(',', ':')}`,
  'a title': `Prices of the day\n${CLEAN}`,
  'a padded title': `Prices é,,\n,,\n${CLEAN}`,
  'a title with a comma': `Prices, March\n\n${CLEAN}`,
  'empty rows': `\n${CLEAN.replaceAll('\n', '\n\n,,\n')}`,
  'empty columns at the end': CLEAN.replaceAll('\n', ',,\n'),
  'an upper-case header': CLEAN.replace('Name', ' NAME'),
  'the file twice': CLEAN + CLEAN,
  gzip: gzipSync(CLEAN),
}

test.each(Object.entries(VARIANTS))('%s reads like the clean file', async (_, content) => {
  expect(await rowsOf('a.csv', content, { value: 'name' })).toEqual(NAMES)
})

test('a whole row is JSON of strings, in the order of its columns', async () => {
  expect(await rowsOf('a.csv', 'id,2024,__proto__\n007,1.50,5" disk\n')).toEqual({
    '007': '{"id":"007","2024":"1.50","__proto__":"5\\" disk"}',
  })
})

test('any cells come back as they were written', async () => {
  const cell = fc.string({ unit: fc.constantFrom(...'a,;|\t"\n\r é😀\\'), maxLength: 8 })
  const written = (text: string) =>
    /[,"\n\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text
  const property = fc.asyncProperty(fc.array(cell, { minLength: 1 }), async (cells) => {
    const file = `key,value\n${cells.map((text, row) => `${row},${written(text)}\r\n`).join('')}`
    expect(await rowsOf('a.csv', file, { value: 'value' })).toEqual({ ...cells })
  })
  await fc.assert(property, { seed: 2, numRuns: 20 })
})

test('rows and their lines are the same wherever the text is cut, padded or not', async () => {
  const cell = fc.string({ unit: fc.constantFrom(...'a,"\n\r \ufeff'), maxLength: 5 })
  const row = fc.tuple(fc.array(cell, { minLength: 1 }), fc.constantFrom('\n', '\r\n', '\r'))
  const size = fc.integer({ min: 1, max: 40 })
  const property = fc.asyncProperty(
    fc.array(row),
    size,
    fc.boolean(),
    async (rows, size, padded) => {
      const written = (cell: string) =>
        /^a+$/.test(cell) ? cell : `"${cell.replaceAll('"', '""')}"`
      let text = ''
      const expected = rows.map(([cells, ending]) => {
        const line = text.split(/\r\n?|\n/).length
        text += cells.map(written).join(padded ? ' ,  ' : ',') + ending
        return { cells, line }
      })
      async function* pieces() {
        for (let at = 0; at < text.length; at += size) yield text.slice(at, at + size)
      }
      const found = []
      await forEachRow(pieces(), { separator: ',', padded }, (row) => found.push(row))
      expect(found.slice(0, rows.length)).toEqual(expected)
      expect(
        found
          .slice(rows.length)
          .flatMap(({ cells }) => cells)
          .join(''),
      ).toBe('')
    },
  )
  await fc.assert(property, { seed: 5, numRuns: 500 })
})

test('a cell that only starts with a quoted word is taken as it stands', async () => {
  const file = 'k\tv\n1\t"Weird Al" Yankovic\n2\t"a\t""b"" c"\n3\t5" disk\n'
  expect(await rowsOf('a.tsv', file, { value: 'v' })).toEqual({
    1: '"Weird Al" Yankovic',
    2: 'a\t"b" c',
    3: '5" disk',
  })
})

test('a first quote far into a file changes neither rows nor line numbers', async () => {
  const plain = Array.from({ length: 20_000 }, (_, row) => `${row},${'x'.repeat(30)}\r\n`).join('')
  const file = `key,value\r\n${plain}q,"two\r\nlines"\r\n`
  const rows = await rowsOf('a.csv', file, { value: 'value' })
  expect([Object.keys(rows).length, rows[19_999], rows.q]).toEqual([
    20_001,
    'x'.repeat(30),
    'two\r\nlines',
  ])
  await expect(rowsOf('a.csv', `${file}5,other\r\n`)).rejects.toThrow(/line 20004: .*"5".* line 7$/)
})

test('keys are normalised as the client does it, and padded ones are pointed out', async () => {
  const options = { value: 'v', ignoreCase: true }
  const { rows, notes } = await imported('a.csv', 'k,v\nZOE\u0308,1\nStraße ,2\n', options)
  expect(rows).toEqual({ zoë: '1', 'strasse ': '2' })
  expect(notes.join()).toContain('"Straße " on line 3')
})

test('another encoding is read when it is named', async () => {
  const file = Buffer.from('k,v\nZo\xeb,\x80\n', 'latin1')
  await expect(rowsOf('a.csv', file)).rejects.toThrow('--encoding')
  expect(await rowsOf('a.csv', file, { value: 'v', encoding: 'windows-1252' })).toEqual({
    Zoë: '€',
  })
})

test.each([
  ['k,v\na,1\n\nb,2\na,3\n', {}, /line 5: the key "a" has another value on line 2/],
  ['k,v\na,1\nA,2\n', { ignoreCase: true }, /line 3: the key "A"/],
  ['k,v\na,1\nb\nc,3\nd,4,5\n', {}, /line 3: .* this row 1\n.*line 5: .* this row 3/],
  ['k,v,w\na,1\nb,2\n', {}, /line 2: the header has 3 columns/],
  ['k,v\na,1\nb,"open\nc,3\n', {}, /line 3: a quote is opened/],
  ['k,v\na,"open\nb,"closed"\n', {}, /line 2: a quote is opened/],
  ['k,v\na,"b,c" d\ne,f\n', {}, /line 2: .* text follows a closing quote/],
  [`k,v\na,"${`${'x'.repeat(1023)}\n`.repeat(2 ** 14)}`, {}, /line 2: a row is longer than/],
  ['k,v\na,1\n', { key: 'id' }, /line 1: no column is named "id" \(found "k", "v"\)/],
  ['k,v,v\na,1,2\n', {}, /two columns are named "v"/],
  ['a,b;c\n1,2;3\n', {}, /--separator/],
  [
    `k,v\na,${'x'.repeat(65_537)}\n`,
    { value: 'v', engine: 'equality' },
    /line 2: a value of 65537/,
  ],
  [`k,v\n${'a\n'.repeat(30)}${'b,1\n'.repeat(99)}`, {}, /stopped after these rows/],
  [gzipSync(CLEAN).subarray(0, -9), {}, /gzip data is damaged/],
  [Buffer.from(CLEAN.replace('ë', 'e'), 'utf16le'), {}, /utf-16le/],
  [CLEAN, { minCount: 2 }, /--min-count does not apply/],
])('broken file %# is refused with its cause', async (content, options, message) => {
  await expect(rowsOf('a.csv', content, options)).rejects.toThrow(message)
})
