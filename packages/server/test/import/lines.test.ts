import { expect, test } from 'vitest'
import { forEachLine, LONGEST_ROW } from '../../src/import/text.ts'
import { imported, rowsOf } from './support.ts'

const [A, B, C] = ['a', 'b', 'c'].map((digit) => digit.repeat(40))
const HASHES = `\ufeff${A.toUpperCase()}:2,203\r\n\ufeff${B}:0\r\n\n${C}:007`

test('each line is a key', async () => {
  expect(await rowsOf('a.txt', 'a,b\r\n\n007\r007\nNA')).toEqual({ 'a,b': '', '007': '', NA: '' })
})

test('a CRLF that is cut in two is one line break', async () => {
  async function* pieces() {
    yield* ['a\r', '\nb', 'c\r', '\n', '\nd']
  }
  const lines = []
  await forEachLine(pieces(), (content, line) => lines.push(`${line} ${content}`))
  expect(lines).toEqual(['1 a', '2 bc', '4 d'])
})

test('a file with no line break is refused once it passes the limit', async () => {
  await expect(rowsOf('a.txt', 'x'.repeat(LONGEST_ROW + 1))).rejects.toThrow(
    /line 1: a row is longer/,
  )
})

test('password hashes come in either case, with marks, commas and zero counts', async () => {
  const { rows, skipped } = await imported('pwned.txt', HASHES, { ignoreCase: true })
  expect(rows).toEqual({ [A]: '2203', [C]: '7' })
  expect([...skipped.values()]).toEqual([1])
  expect(await rowsOf('pwned', HASHES, { ignoreCase: true, minCount: 8 })).toEqual({ [A]: '2203' })
})

test.each([
  [`${A}:1\n${B}:2,2`, /line 2: expected SHA1HEX:COUNT/],
  [`${A}:1\n${B}`, /line 2: expected SHA1HEX:COUNT/],
  [`${A.slice(8)}:1`, /NTLM/],
  [`${A.slice(5)}:1`, /range reply/],
])('broken hashes %# are refused with their cause', async (content, message) => {
  await expect(rowsOf('a', content, { format: 'hibp' })).rejects.toThrow(message)
})
