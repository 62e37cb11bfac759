import { expect, test } from 'vitest'
import { LONGEST_ROW } from '../../src/import/text.ts'
import { imported, rowsOf } from './support.ts'

const [A, B, C] = ['a', 'b', 'c'].map((digit) => digit.repeat(40))
const HASHES = `\ufeff${A.toUpperCase()}:2,203\r\n\ufeff${B}:0\r\n\n${C}:007`

test('each line is a key', async () => {
  expect(await rowsOf('a.txt', 'a,b\r\n\n007\r007\nNA')).toEqual({ 'a,b': '', '007': '', NA: '' })
})

test('a CRLF that is cut in two is one line break', async () => {
  // Pieces are a power of two long, so one in three ends between the two.
  expect((await imported('a.txt', 'x\r\n'.repeat(2 ** 18))).lines).toBe(2 ** 18)
})

test('a file with no line break is refused once it passes the limit', async () => {
  await expect(rowsOf('a.txt', 'x '.repeat(LONGEST_ROW / 2 + 1))).rejects.toThrow(
    /line 1: a row is longer/,
  )
})

test('password hashes come in either case, with marks, commas and zero counts', async () => {
  const { table, skipped } = await imported('pwned.txt', HASHES, { ignoreCase: true })
  expect(table).toEqual({ [A]: '2203', [C]: '7' })
  expect(skipped.get('hashes with count 0').count).toBe(1)
  expect(await rowsOf('pwned', HASHES, { ignoreCase: true, minCount: 8 })).toEqual({ [A]: '2203' })
})

test.each([
  [`${A}:1\n${B}:2,2`, /line 2: expected HASH:COUNT/],
  [`${A}:1\n${B}`, /line 2: expected HASH:COUNT/],
  [`${A}:1\n${B.slice(8)}:1`, /line 2: the table holds passwords.*sha1/],
  [`${A.slice(5)}:1`, /range reply/],
])('broken hashes %# are refused with their cause', async (content, message) => {
  await expect(rowsOf('a', content, { format: 'hibp' })).rejects.toThrow(message)
})

test('a list tells the table which hash it holds, and so does its export', async () => {
  const ntlm = A.slice(8)
  expect((await imported('a.txt', `${ntlm}:5`)).info.kind.hash).toBe('ntlm')
  const { info, table } = await imported('a.jsonl', `{"key":"${A}","value":"5"}`, {
    format: 'hibp',
  })
  expect([info.kind.hash, table]).toEqual(['sha1', { [A]: '5' }])
})

const HOSTS = '# ads\n127.0.0.1 localhost\n::1 ip6-loopback\n0.0.0.0\ta.test b.test # both\n'

test('a hosts file gives its blocked names', async () => {
  expect(await rowsOf('hosts', HOSTS, { format: 'hosts' })).toEqual({ 'a.test': '', 'b.test': '' })
  await expect(rowsOf('hosts', `${HOSTS}c.test`, { format: 'hosts' })).rejects.toThrow('line 5:')
})

test.each([
  ['a.txt', HOSTS, /--format hosts\n.*--format lines/],
  ['a.txt', 'id,name\nA,Alpha\n', /--format csv\n.*--format lines/],
  ['a.txt', `${A}\n${B}\n`, /--format hibp\n.*--format lines/],
  ['a.txt', 'ann@example.com:secret\n', /^(?!.*secret).*--format credentials/s],
  ['a.txt', `index.gz\n${A}:1\n`, /line 1: expected HASH:COUNT/],
  ['a.txt', ' id | name\n----+-----\n A  | Ann\n', /psql --csv/],
  ['unnamed', 'apple\npear\n', /--format csv\n.*--format lines/],
])('%s of %j is read as bare keys only when asked', async (name, content, message) => {
  await expect(rowsOf(name, content)).rejects.toThrow(message)
  expect(await rowsOf(name, content, { format: 'lines' })).toHaveProperty([content.split('\n')[0]])
})
