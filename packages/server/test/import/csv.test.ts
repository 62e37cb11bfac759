import { gzipSync } from 'node:zlib'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { forEachRow } from '../../src/import/csv-rows.ts'
import { imported, inPieces, rowsOf } from './support.ts'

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
  expect(await rowsOf('a.csv', content, { value: ['name'] })).toEqual(NAMES)
  expect(Object.keys(await rowsOf('a.csv', content)).sort()).toEqual(Object.keys(NAMES).sort())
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
  const property = fc.property(fc.array(cell, { minLength: 1 }), async (cells) => {
    const file = `key,value\n${cells.map((text, row) => `${row},${written(text)}\r\n`).join('')}`
    expect(await rowsOf('a.csv', file, { value: ['value'] })).toEqual({ ...cells })
  })
  await fc.assert(property, { seed: 2, numRuns: 20 })
})

test('rows and their lines are the same wherever the text is cut, padded or not', async () => {
  const cell = fc.string({ unit: fc.constantFrom(...'a,"\n\r \ufeff'), maxLength: 5 })
  const row = fc.tuple(fc.array(cell, { minLength: 1 }), fc.constantFrom('\n', '\r\n', '\r'))
  const size = fc.integer({ min: 1, max: 40 })
  const property = fc.property(fc.array(row), size, fc.boolean(), async (rows, size, padded) => {
    const written = (cell: string) => (/^a+$/.test(cell) ? cell : `"${cell.replaceAll('"', '""')}"`)
    let text = ''
    const expected = rows.map(([cells, ending]) => {
      const line = text.split(/\r\n?|\n/).length
      text += cells.map(written).join(padded ? ' ,  ' : ',') + ending
      return { cells, line }
    })
    const found = []
    const syntax = { separator: ',', padded, quoted: true, escaped: false }
    await forEachRow(inPieces(text, size), syntax, 1, expect.unreachable, (row) => found.push(row))
    expect(found).toMatchObject(expected)
  })
  await fc.assert(property, { seed: 5, numRuns: 500 })
})

test('a cell that only starts with a quoted word is taken as it stands', async () => {
  const file = 'k\tv\n1\t"Weird Al" Yankovic\n2\t"a\t""b"" c"\n3\t5" disk\n'
  expect(await rowsOf('a.tsv', file, { value: ['v'] })).toEqual({
    1: '"Weird Al" Yankovic',
    2: 'a\t"b" c',
    3: '5" disk',
  })
})

test('a first quote far into a file changes neither rows nor line numbers', async () => {
  const plain = Array.from({ length: 20_000 }, (_, row) => `${row},${'x'.repeat(30)}\r\n`).join('')
  const file = `key,value\r\n${plain}q,"two\r\nlines"\r\n`
  const rows = await rowsOf('a.csv', file, { value: ['value'] })
  expect([Object.keys(rows).length, rows[19_999], rows.q]).toEqual([
    20_001,
    'x'.repeat(30),
    'two\r\nlines',
  ])
  await expect(rowsOf('a.csv', `${file}5,other\r\n`)).rejects.toThrow(/line 20004: .*"5".* line 7;/)
})

test('keys are normalised as the client does it, and padded ones are pointed out', async () => {
  const options = { value: ['v'], ignoreCase: true }
  const { table, notes } = await imported('a.csv', 'k,v\nZOE\u0308,1\nStraße ,2\n', options)
  expect(table).toEqual({ zoë: '1', 'strasse ': '2' })
  expect([...notes].join()).toContain('"Straße " on line 3')
})

test('another encoding is read when it is named', async () => {
  const file = Buffer.from('k,v\nZo\xeb,\x80\n', 'latin1')
  await expect(rowsOf('a.csv', file)).rejects.toThrow('--encoding')
  expect(await rowsOf('a.csv', file, { value: ['v'], encoding: 'windows-1252' })).toEqual({
    Zoë: '€',
  })
})

test.each([
  ['k,v\na,1\n\nb,2\na,3\n', {}, /line 5: the key "a" has another value on line 2/],
  ['k,v\na,1\nA,2\n', { ignoreCase: true }, /line 3: the key "A"/],
  ['word\nred\nblue,\ngreen\n', {}, /line 3: .* this row 2/],
  ['k,v\na,1\nb,2\n\nc,3,4\nd,5,6\n', {}, /line 5: .* this row 3/],
  ['k,v\n,1\n,2\n', {}, /line 3: two rows have no key, this one and line 2.*--key/],
  ['k,v\n"a\r\nb",1\nc\n', {}, /line 4: .*--short-rows/],
  ['k,v\na,1\nb,2,x,y\nc,3,x,y\nd,4,x,y\ne,5,x,y\n', {}, /:\n {2}line 3: .* this row 4/],
  ['k,v\na,1\nb,2\nc,3\n', { headerLine: 9 }, /line 9: the file ends before its header/],
  ['k|v\na|1\n(2 rows)\n', {}, /line 3: .*header missing/],
  ['k,v\na,1\nb\nc,3\nd,4,5\n', {}, /line 3: .* this row 1;.*\n.*line 5: .* this row 3/],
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
    { value: ['v'], engine: 'equality' },
    /line 2: a value of 65537/,
  ],
  [`k,v\n${'a\n'.repeat(30)}${'b,1\n'.repeat(99)}`, {}, /stopped after these rows/],
  [gzipSync(CLEAN).subarray(0, -9), {}, /gzip data is damaged/],
  [Buffer.from(CLEAN.replace('ë', 'e'), 'utf16le'), {}, /utf-16le/],
  [CLEAN, { minCount: 2 }, /--min-count does not apply/],
])('broken file %# is refused with its cause', async (content, options, message) => {
  await expect(rowsOf('a.csv', content, options)).rejects.toThrow(message)
})

const TOOLS = {
  "Excel's Unicode text": [
    'a.txt',
    Buffer.from('\ufeffid\tname\r\nA\tZoë\r\nB\t"b, c"\r\n', 'utf16le'),
  ],
  'big-endian UTF-16': ['a.csv', Buffer.from('\ufeffid,name\nA,Zoë\nB,"b, c"', 'utf16le').swap16()],
  PowerShell: ['a.csv', '#TYPE Some.Object\r\n"id","name"\r\n"A","Zoë"\r\n"B","b, c"\r\n'],
  'psql -A': ['a.out', 'id|name\nA|Zoë\nB|b, c\n(2 rows)\n'],
  'mysql --batch': ['a.out', 'id\tname\nA\tZoë\nB\tb, c\n'],
  'Nasdaq Trader': [
    'a.txt',
    'id|name\r\nA|Zoë\r\nB|b, c\r\nFile Creation Time: 0102202618:01|\r\n',
  ],
  'a comment as wide as the table': ['a.csv', '# by hand, in May\nid,name\nA,Zoë\nB,"b, c"\n'],
  'several comments': ['a.csv', '# one\n#\n# two\nid,name\nA,Zoë\nB,"b, c"\n'],
  'joined files': ['a.csv', '\ufeff"id",name\nA,Zoë\n\ufeff"id",name\nB,"b, c"\n'],
  "Python's doubled CR": ['a.csv', 'id,name\r\r\nA,Zoë\r\r\nB,"b, c"\r\r\n'],
  'sqlite3 with no header': ['a.out', 'A|Zoë\nB|b, c\n', { columns: ['id', 'name'] }],
  'a title with an open quote': ['a.csv', '"5 disks\nid,name\nA,Zoë\nB,"b, c"', { headerLine: 2 }],
  'a renamed header': ['a.csv', 'x,x\nA,Zoë\nB,"b, c"', { headerLine: 1, columns: ['id', 'name'] }],
}

test.each(Object.entries(TOOLS))('%s is read', async (_, [name, content, options]) => {
  expect(await rowsOf(name, content, options)).toEqual({
    A: '{"id":"A","name":"Zoë"}',
    B: '{"id":"B","name":"b, c"}',
  })
})

test.each([
  ['a.tsv', 'name\nLee, Al\nKim, Bo\n', ['Kim, Bo', 'Lee, Al']],
  ['a.csv', 'id,name\nA,x\0y\n', ['A']],
  ['a.csv', 'id,\nA,x\nB,y\n', ['A', 'B']],
  ['a.csv', ',0,1\n0,5,6\n1,7,8\n', ['0', '1']],
  ['a.csv', '#id,name\nA,x\nB,y\n', ['A', 'B']],
  ['a.csv', '#TYPE Some.Object\n"id"\n"A"\n"B"\n', ['A', 'B']],
  ['a.csv', 'tag\n#one\n#two words\n', ['#one', '#two words']],
  ['a.csv', 'SYMBOL,NAME\nIBM,IBM CORP\n', ['IBM']],
  ['a.csv', 'fruit,colour\napple,red\n', ['apple']],
])('%s of %j has the keys %j', async (name, content, keys) => {
  expect(Object.keys(await rowsOf(name, content))).toEqual(keys)
})

test.each([
  ['a.csv', 'url\nhttp://a/;v=1\nhttp://b/;v=2\n', /--separator none\n.*';' --header-line 2/],
  ['a.tsv', 'last, first\nLee, Al\n', /--separator none\n.*--separator ','/],
  ['a.csv', 'A,Alpha\nB,Beta\n', /--columns c1,c2.*\n.*--header-line 1/],
  ['a.csv', 'Ann,31\nBob,4\n', /--columns/],
  ['a.csv', 'ann@example.com\nbob@example.com\n', /--columns/],
  ['a.csv', '# fruit,colour\napple,red\nplum,blue\n', /--header-line 1\n.*--header-line 2/],
  ['a.csv', 'fruit,colour\n\napple,red\nplum,blue\n', /--header-line 1\n.*--header-line 3/],
  ['a.csv', 'Item,,Cost\nid,name,net\nA,x,1\n', /--header-line 1\n.*--header-line 2/],
  ['a.csv', '#tag\na;b\nc;d\n', /--separator none/],
  ['a.csv', 'Access denied for you', /--header-line 1\n.*--format lines/],
  ['a.tsv', 'k\tv\na\t"open\nb\tx\nc\t5"\n', /lines 2 to 4.*\n.*--quote none\n.*--quote double/],
  ['a.tsv', 'k\tv\na\tC:\\\\tmp\n', /line 2.*\n.*--escape backslash\n.*--escape none/],
  ['a.csv', 'k,v\na,\\N\n', /--escape backslash/],
  ['a.csv', 'k,v\na,"say \\"hi\\" now"\n', /--escape backslash/],
])('%s of %j has two readings', async (name, content, message) => {
  await expect(rowsOf(name, content)).rejects.toMatchObject({
    code: 'AMBIGUOUS_FILE',
    message: expect.stringMatching(message),
  })
})

test('a named column settles that there is only one', async () => {
  expect(await rowsOf('a.csv', 'url\n/a;v=1\n', { value: ['url'] })).toEqual({ '/a;v=1': '/a;v=1' })
})

test('a backslash that no escape explains shows that all are text', async () => {
  const file = 'k\tv\na\tC:\\tmp\nb\tC:\\Users\n'
  expect(await rowsOf('a.tsv', file, { value: ['v'] })).toEqual({ a: 'C:\\tmp', b: 'C:\\Users' })
})

test('escapes give nulls and line breaks, and keep the lines counted', async () => {
  const file = 'k\tv\na\t\\N\nb\t"x\\\ty\\\nz\\n\\\\N\n'
  expect(await rowsOf('a.tsv', file, { escape: 'backslash' })).toEqual({
    a: '{"k":"a","v":null}',
    b: JSON.stringify({ k: 'b', v: '"x\ty\nz\n\\N' }),
  })
  await expect(rowsOf('a.tsv', `${file}c\n`, { escape: 'backslash' })).rejects.toThrow('line 5:')
})

test('short rows are filled with null, and several values make an object', async () => {
  const options = { shortRows: true, value: ['c', 'b'] }
  expect(await rowsOf('a.csv', 'id,b,c\nx,1,2\ny,3\n', options)).toEqual({
    x: '{"c":"2","b":"1"}',
    y: '{"c":null,"b":"3"}',
  })
})

test('every line is a row, or is counted with the reason why it is not', async () => {
  const file = '# note\n\nid|n\nA|1\n\nB|2\n(2 rows)\n'
  const { lines, rows, skipped } = await imported('a.psv', file)
  expect({ lines, rows, ...Object.fromEntries(skipped) }).toEqual({
    lines: 7,
    rows: 2,
    'lines above the header': { count: 1, examples: ['"# note" (line 1)'] },
    'blank lines': { count: 2, examples: ['line 2', 'line 5'] },
    headers: { count: 1, examples: ['"id|n" (line 3)'] },
    trailers: { count: 1, examples: ['"(2 rows)" (line 7)'] },
  })
})
