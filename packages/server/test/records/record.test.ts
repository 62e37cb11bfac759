import { kindSchema } from '@blindkv/shared'
import * as v from 'valibot'
import { describe, expect, test } from 'vitest'
import { deriveParts } from '../../src/kinds/records/derive.ts'
import { documentOf } from '../../src/kinds/records/document.ts'
import { columnsOf, ruleBrokenBy } from '../../src/kinds/records/record.ts'
import { ChunkWriter } from '../../src/rows/chunk.ts'

const kindOf = (settings) => v.parse(kindSchema, { name: 'records', ...settings })
const rowOf = (value, key = 'k') => ({ key: Buffer.from(key), value: Buffer.from(value) })

describe('JSON values', () => {
  const filters = [{ column: 'year', type: 'number' }, { column: 'constructor' }]
  const kind = kindOf({ search: {}, filters, show: ['__proto__', 'toString', 'extra'] })
  const nested = (levels) => `{"extra":${'['.repeat(levels)}1234567890123456${']'.repeat(levels)}}`

  test.each([
    ...['', 'secret', '[]', 'null', '"a"', '{"a":'].map((value) => [value, 'not a JSON object']),
    [Buffer.from('{"a":"\xff"}', 'latin1'), 'not a JSON object'],
    ['{"year":"secret"}', '"year" has a value that is not a number'],
    ['{"year":9007199254740993}', 'too long to compare exactly'],
    ['{"constructor":[]}', '"constructor" has a value that is a list'],
    [nested(100_000), 'over 1024 levels'],
    [`{"extra":[${Array(60_000).fill('1e20')}]}`, 'shown columns are over'],
  ])('row %# breaks a rule', (value, rule) => {
    expect(ruleBrokenBy(rowOf(value), kind)).toContain(rule)
    expect(ruleBrokenBy(rowOf(value), kind)).not.toContain('secret')
  })

  test('the rows that break none can be built', () => {
    const rows = ['{}', '{"year":"NA","__proto__":1}', nested(1023)].map((value, at) =>
      rowOf(value, `${at}`),
    )
    expect(rows.map((row) => ruleBrokenBy(row, kind))).toEqual([undefined, undefined, undefined])
    const chunks = new ChunkWriter()
    for (const row of rows) chunks.add(row)
    const summaries = Buffer.concat(deriveParts(chunks.finish(), kind).parts.summaries.chunks)
    expect(`${summaries}`).toContain('["0",{"__proto__":null,"toString":null,"extra":null}]')
    expect(`${summaries}`).toContain('["1",{"__proto__":1,')
  })

  test('a long integer keeps its digits', () => {
    const columns = columnsOf(rowOf('{"id": 9007199254740993,"n":1234567890123456}'), kind)
    expect({ ...columns }).toEqual({ id: '9007199254740993', n: 1234567890123456 })
  })
})

describe('files', () => {
  const kind = kindOf({ values: 'files', search: {} })
  const read = (key, value) => ({ ...columnsOf(rowOf(value, key), kind) })

  test('HTML gives the text that a browser shows', () => {
    const page = `<!doctype html><title>Fish &amp; chips</title><style>p { color: red }</style>
      <script>if (a < b) go("</p>")</script><!-- note --><h1 class="big">Menu</h1>
      <svg><title>icon</title></svg><p>Un<b>salt</b>ed<br>cod<p hidden>old<li>caf&eacute;<li>tea
      <template><p>later</p></template>`
    expect(read('a/index.html', page.replace('old', 'old</p>'))).toEqual({
      title: 'Fish & chips',
      body: 'Menu Unsalted cod café tea',
    })
    expect(read('A.HTM', '<h1>One <i>two</i></h1><h1>Three</h1>').title).toBe('One two')
  })

  test('Markdown loses its marks, addresses and front matter', () => {
    const page = `# The *guide*\n\nSee [this](https://a.example) ![logo](b.png) and \`<code>\`.\n
| a | b |\n|---|:-:|\n| 1 | 2 |\n\n<script>go()</script>\n\n\`\`\`sh\nls | wc\n\`\`\`\n`
    const body = 'The guide See this and <code>. a b 1 2 ls | wc'
    expect(read('guide.md', page)).toEqual({ title: 'The guide', body })
    for (const front of [
      '---\r\ntags: x\r\ntitle: "A: b"\r\n---\r\n',
      "+++\ntitle = 'A: b'\n+++\n",
    ])
      expect(read('guide.md', `\ufeff${front}${page}`)).toEqual({ title: 'A: b', body })
    expect(read('a.md', '---\n\nBetween rules\n\n---\n').body).toBe('Between rules')
  })

  test('other text is taken as it is, and binary data not at all', () => {
    expect(read('a/notes.txt', '<b>1</b>\n2')).toEqual({ title: 'notes.txt', body: '<b>1</b> 2' })
    expect(read('a.png', Buffer.from('89504e470d0a1a0a0000', 'hex'))).toEqual({})
  })

  test("a site's styles, scripts and drawings have no words", () => {
    for (const path of ['site.css', 'app.min.js', 'logo.SVG']) {
      expect(documentOf(path, Buffer.from('color'))).toEqual({})
    }
  })

  test('a byte-order mark or a meta tag names the encoding', () => {
    expect(read('a.txt', Buffer.from('\ufeffcafé', 'utf16le')).body).toBe('café')
    expect(read('a.html', Buffer.from('<meta charset=latin1>café', 'latin1')).body).toBe('café')
  })

  test.each([
    ['a.html', `${'<div>'.repeat(40_000)}${'</b>'.repeat(40_000)}`],
    ['a.md', `[a]: /${'x'.repeat(100_000)}\n\n${'[a] ![a] '.repeat(10_000)}`],
    ['a.md', `${'|a'.repeat(250)}\n${'|-'.repeat(250)}\n${'a\n'.repeat(250)}\n`.repeat(200)],
    ['a.md', `---\n${'a\n'.repeat(50_000)}${'|'.repeat(100_000)}x\n\n${'['.repeat(20_000)}`],
  ])('hostile file %# is read to its end', (key, value) => {
    expect(read(key, `${value}\n\nend`).body.slice(-3)).toBe('end')
  })
})
