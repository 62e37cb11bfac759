/** Any table in any dialect imports to exactly its rows or is refused, and never to other rows. */
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { BlindKvError } from '@blindkv/shared'
import * as fc from 'fast-check'
import { afterAll, expect, test } from 'vitest'
import { Reading } from '../../src/import/reading.ts'
import { openSource } from '../../src/import/source.ts'
import { removeFolder, temporaryFolder } from '../support/server.ts'

const folder = await temporaryFolder()
afterAll(() => removeFolder(folder))

const text = fc.oneof(
  fc.string({ unit: fc.constantFrom(...'aB1,;|\t"\n\r\\N#é😀 '), maxLength: 6 }),
  fc.constantFrom('', 'x', '17', 'Lee, Al', 'a;b', '"open', '5"', '# note', 'id', '\\N'),
)
const NAMES = ['id', 'Last name', 'price, net', 'a;b', '2024', '#tag', 'word', 'X']
// One column named `a;b` is written exactly as two columns are, so no reader can tell.
const headers = fc
  .shuffledSubarray(NAMES, { minLength: 1, maxLength: 4 })
  .filter((names) => names.length > 1 || !/[,;]/.test(names[0]))
const tables = headers.chain((names) => {
  const cells = fc.array(text, { minLength: names.length, maxLength: names.length })
  // A blank row is no row, and a repeat of the header is none either.
  const row = cells.filter((row) =>
    row.some((cell, at) => /[^\s,]/.test(cell) && cell !== names[at]),
  )
  return fc.tuple(fc.constant(names), fc.array(row, { minLength: 1, maxLength: 6 }))
})

const doubled = (cell) => `"${cell.replaceAll('"', '""')}"`
const ESCAPES = { '\n': 'n', '\r': 'r', '\t': 't' }
/** How a cell is written, and the flags without which that cannot be known. */
const STYLES = {
  quotedIfNeeded: [
    (cell, by) => (/["\r\n]/.test(cell) || cell.includes(by) ? doubled(cell) : cell),
  ],
  alwaysQuoted: [doubled],
  escaped: [
    (cell, by) =>
      cell.replace(new RegExp(`[\\\\\n\r\t${by}]`, 'g'), (it) => `\\${ESCAPES[it] ?? it}`),
    { escape: 'backslash', quote: 'none' },
  ],
  quotedAndEscaped: [
    (cell) => `"${cell.replace(/["\\\n\r]/g, '\\$&')}"`,
    { escape: 'backslash', quote: 'double' },
  ],
}
const TITLES = {
  none: () => [],
  comment: () => ['# made in May, by hand'],
  gap: () => ['Prices of the day', ''],
  padded: (by, width) => [`Prices of May${by.repeat(width - 1)}`, by.repeat(width - 1)],
  hint: (by) => [`sep=${by}`],
}
const ENCODINGS = {
  utf8: (text) => text,
  marked: (text) => `\ufeff${text}`,
  utf16: (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
}
const oneOf = (choices) => fc.constantFrom(...Object.keys(choices))
const dialects = fc.record({
  by: fc.constantFrom(',', ';', '\t', '|'),
  style: oneOf(STYLES),
  title: oneOf(TITLES),
  encoding: oneOf(ENCODINGS),
  ending: fc.constantFrom('\n', '\r\n'),
  extension: fc.constantFrom('own', '.csv', '.out'),
  hasTrailer: fc.boolean(),
  endsLine: fc.boolean(),
})

function written([names, rows], dialect) {
  const { by, ending, extension } = dialect
  const [writeCell, flags] = STYLES[dialect.style]
  const title = TITLES[dialect.title](by, names.length)
  const lines = [names, ...rows].map((row) => row.map((cell) => writeCell(cell, by)).join(by))
  const trailer = dialect.hasTrailer ? [`(${rows.length} rows)`] : []
  const whole = [...title, ...lines, ...trailer].join(ending) + (dialect.endsLine ? ending : '')
  const own = { '\t': '.tsv', '|': '.psv' }[by] ?? '.csv'
  const spelled = { format: 'csv', separator: by, headerLine: title.length + 1 }
  return {
    name: `table${extension === 'own' ? own : extension}`,
    content: ENCODINGS[dialect.encoding](whole),
    flags: { ...flags },
    allFlags: { ...spelled, quote: 'double', escape: 'none', ...flags },
  }
}

async function read(name, content, options) {
  const file = join(folder, name)
  writeFileSync(file, content)
  const rows = []
  const reading = new Reading(true, (key, value) => rows.push([key, JSON.parse(value.json)]))
  await reading.check((await openSource([file], options)).read(reading)).finally(() => rmSync(file))
  return rows
}

const objectsOf = ([names, rows]) =>
  rows.map((row) => [row[0], Object.fromEntries(names.map((name, at) => [name, row[at]]))])

test('CSV gives its own rows or a refusal, and with every flag its own rows', async () => {
  const numRuns = 600
  let refused = 0
  const property = fc.property(tables, dialects, async (table, dialect) => {
    const { name, content, flags, allFlags } = written(table, dialect)
    expect(await read(name, content, allFlags)).toEqual(objectsOf(table))
    const rows = await read(name, content, flags).catch((error) => {
      expect(error).toBeInstanceOf(BlindKvError)
      refused++
    })
    if (rows) expect(rows).toEqual(objectsOf(table))
  })
  await fc.assert(property, { seed: 13, numRuns })
  expect(refused).toBeLessThan(0.4 * numRuns)
})

test('JSON gives its own rows', async () => {
  const layouts = {
    'table.jsonl': (objects) => objects.map((object) => JSON.stringify(object)).join('\r\n'),
    'table.json': (objects) => JSON.stringify(objects, null, 2),
    table: (objects) => JSON.stringify(objects),
  }
  const property = fc.property(
    tables,
    oneOf(layouts),
    oneOf(ENCODINGS),
    async (table, name, encoding) => {
      const expected = objectsOf(table)
      const content = ENCODINGS[encoding](layouts[name](expected.map(([, object]) => object)))
      expect(await read(name, content, { key: table[0][0] })).toEqual(expected)
    },
  )
  await fc.assert(property, { seed: 13, numRuns: 100 })
})
