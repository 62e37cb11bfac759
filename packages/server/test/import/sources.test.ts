import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { imported, importedFrom, rowsOf } from './support.ts'

test('several files make one table, and a fault names its file', async () => {
  const files = {
    'a.csv': 'id,v\nA,1\n',
    'b.csv.gz': gzipSync('v;id\n2;B\n'),
    'c.csv': 'id,v\n\nA,3\n',
    'd.jsonl': '{"id":"D"}',
  }
  const options = { key: 'id', value: ['v'] }
  expect((await importedFrom(files, ['a.csv', 'b.csv.gz'], options)).table).toEqual({
    A: '1',
    B: '2',
  })
  await expect(importedFrom(files, ['a.csv', 'b.csv.gz'])).rejects.toThrow(
    /b.csv.gz, line 1: .*--key/,
  )
  await expect(importedFrom(files, ['a.csv', 'c.csv'])).rejects.toThrow(
    /c.csv, line 3: .*a.csv, line 2/,
  )
  await expect(importedFrom(files, ['a.csv', 'd.jsonl'])).rejects.toThrow(/it is jsonl, .* is csv/)
})

test.each([
  ['sha1', 35],
  ['ntlm', 27],
])('a folder of %s ranges is a password table', async (content, digits) => {
  const rest = 'C'.repeat(digits)
  const files = { 'r/0000A.txt': `${rest}:4\r\n`, 'r/FFFFF': `${rest}:9`, 'r/sha1.index': 'etags' }
  const { table, info, skipped, notes } = await importedFrom(files, ['r'])
  expect(table).toEqual({
    [`0000a${rest.toLowerCase()}`]: '4',
    [`fffff${rest.toLowerCase()}`]: '9',
  })
  expect(info.kind.hash).toBe(content)
  expect(skipped.get('files that are not ranges').examples[0]).toMatch(/sha1.index$/)
  expect([...notes].join()).toContain('2 of 1048576 ranges')
  await expect(importedFrom({ ...files, 'r/12345.txt': 'Bad Gateway' }, ['r'])).rejects.toThrow(
    /12345.txt holds an error message/,
  )
})

test('any other folder gives a row for each file, but none for a data folder in it', async () => {
  const files = {
    'f/a.html': '<html></html>',
    'f/deep/é.csv': 'a,b\n',
    'f/empty': '',
    'f/db/x': 'secret',
  }
  expect((await importedFrom(files, ['f'], { data: 'f/db' })).table).toEqual({
    'a.html': '<html></html>',
    'deep/é.csv': 'a,b\n',
    empty: '',
  })
  await expect(importedFrom({ 'f/big': Buffer.alloc(2 ** 20 + 1) }, ['f'])).rejects.toThrow(
    /big is over/,
  )
})

test('with a format, a folder holds the parts of a table', async () => {
  const files = { 'f/part-0': 'id,v\nA,1\n', 'f/part-1': 'id,v\nB,2\n' }
  const { table } = await importedFrom(files, ['f'], { format: 'csv', value: ['v'] })
  expect(table).toEqual({ A: '1', B: '2' })
})

test.each([
  ['first', 'one', 'x'],
  ['last', 'three', 'x'],
  ['list', '["one","2","three"]', '["x"]'],
])('--on-duplicate %s', async (onDuplicate, repeated, single) => {
  for (const key of ['a', 'z'.repeat(2000)]) {
    const file = `id,v\n${key},one\nb,x\n${key},2\n${key},three\n`
    const { table, info } = await imported('a.csv', file, { onDuplicate, value: ['v'] })
    expect(table).toEqual({ [key]: repeated, b: single })
    expect([info.rows, info.valueBytes]).toEqual([2, repeated.length + single.length])
  }
})

test('a list holds whole rows as objects, up to the longest value', async () => {
  const options = { onDuplicate: 'list', engine: 'equality' }
  expect(await rowsOf('a.csv', 'id,v\na,1\na,1\n', options)).toEqual({
    a: '[{"id":"a","v":"1"},{"id":"a","v":"1"}]',
  })
  await expect(rowsOf('a.csv', `id,v\n${'a,1\n'.repeat(4000)}`, options)).rejects.toThrow(
    'the list of "a" is over',
  )
})

test.each([
  ['404: Not Found', /an error message/],
  ['Too Many Requests\n', /an error message/],
  ['{"error":{"code":403},"status":"denied"}', /an error message/],
  ['\n<!doctype html>\n<p>Sorry, try later', /an HTML or XML page/],
  ['<html>\r\n<head><title>502</title></head>', /an HTML or XML page/],
  [' \n', /is blank/],
])('%j is a failed download in any format', async (content, message) => {
  for (const format of ['csv', 'json', 'jsonl', 'lines', 'credentials']) {
    await expect(rowsOf('a', content, { format })).rejects.toThrow(message)
  }
})

/** The start of an archive with one stored entry. */
function zipOf(name: string, content: string) {
  const header = Buffer.alloc(30)
  header.write('PK\x03\x04\x14')
  header.writeUInt32LE(content.length, 18)
  header.writeUInt32LE(content.length, 22)
  header.writeUInt16LE(name.length, 26)
  return Buffer.concat([header, Buffer.from(name + content)])
}

test.each([
  [zipOf('mimetype', 'application/vnd.oasis.opendocument.spreadsheet'), /a workbook \(ods\)/],
  [Buffer.from('d0cf11e0a1b11ae100000000', 'hex'), /a workbook \(xls\)/],
  [zipOf('a.csv', 'id\n1\n'), /a zip file: unpack it/],
  [gzipSync('SQLite format 3\0'), /a sqlite file/],
])('binary file %# is refused by its type', async (content, message) => {
  await expect(rowsOf('a.csv', content)).rejects.toThrow(message)
  await expect(rowsOf('a.csv', content, { encoding: 'latin1' })).rejects.toThrow(message)
})
