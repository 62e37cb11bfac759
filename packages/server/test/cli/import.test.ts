import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { removeFolder, spawnServer, stopProcesses, temporaryFolder } from '../support/index.ts'
import { csvOf, run } from './support.ts'

let folder: string
let remote: string[]
const local = () => ['--data', join(folder, 'local')]
const exported = async (table: string, at: string[]) => (await run(['export', table, ...at])).stdout

beforeAll(async () => {
  folder = await temporaryFolder()
  const served = ['--data', join(folder, 'served')]
  await run(['import', 'empty', '-', ...served], '[]')
  remote = ['--url', (await spawnServer(served)).url]
})
afterAll(async () => {
  await stopProcesses()
  await removeFolder(folder)
})

test.each(['folder', 'server'])('a table in a %s loses much only by force', async (kind) => {
  const at = kind === 'folder' ? local() : remote
  const replace = (file: string, ...flags: string[]) =>
    run(['import', 't', '-', ...at, ...flags], file)
  await replace('id,name\nA,x\nB,y\nC,z\n')
  const before = await exported('t', at)
  for (const [file, loss] of [
    ['id,name\nA,x\n', 'from 3 rows to 1'],
    ['id,title\nA,x\nB,y\n', 'the columns "name"'],
    ['name,id\nx,A\ny,B\n', '"name" in place of "id"'],
  ]) {
    expect((await replace(file)).stderr).toMatch(new RegExp(`NEEDS_FORCE.*${loss}.*--force`))
  }
  expect((await replace('404: Not Found', '--force')).code).toBe(2)
  expect(await exported('t', at)).toBe(before)
  expect((await replace('id,name,more\nA,x,1\nB,y,2\n')).code).toBe(0)
  expect((await replace('[]', '--force')).stdout).toMatch(/Forced .*from 2 rows to 0/)
})

test('ending the grants of a table needs force, and the summary says so', async () => {
  const replace = (...flags: string[]) =>
    run(['import', 'g', '-', ...local(), ...flags], csvOf(1, 'x'))
  await replace('--access', 'grants', '--ignore-case')
  expect((await replace()).stdout).toContain('letter case is ignored')
  expect((await replace('--no-ignore-case')).stderr).toMatch(/NEEDS_FORCE.*grants and groups end/)
  expect((await replace('--no-ignore-case', '--force')).stdout).toMatch(
    /grants and groups end.*letter case matters/s,
  )
})

test('the summary shows a row, the outlier, and that the table is smaller than a lookup', async () => {
  const flags = ['--value', 'value', '--value', 'key', ...local()]
  const file = `${csvOf(50, 'x')}long,${'y'.repeat(9000)}\nsmall,z\n`
  const { stdout } = await run(['import', 's', '-', ...flags], file)
  expect(stdout).toContain('52 rows in 53 lines, as csv')
  expect(stdout).toContain('"k0" has {"value":"x","key":"k0"}')
  expect(stdout).toContain('every reply is sized for "long" (line 52)')
  expect(stdout).toContain('sending the whole table')
})

test('batch reads files as import does', async () => {
  const file = join(folder, 'changes.csv')
  const batch = async (content: string | Uint8Array, ...flags: string[]) => {
    await writeFile(file, content)
    return run(['batch', 'empty', file, ...remote, ...flags])
  }
  await batch(Buffer.from('\ufeffid;name\r\nA;Zoë\r\nB;x\r\n', 'utf16le'), '--value', 'name')
  await batch('key,value,delete\nB,,true\nC,,\n')
  expect((await batch('key,price\nD,1\n')).stderr).toMatch(/line 2: price/)
  await run(['batch', 'empty', '-', ...remote], '[{"key":"E","value":"e"}]')
  expect(await exported('empty', remote)).toBe(
    '{"key":"A","value":"Zoë"}\n{"key":"C","value":""}\n{"key":"E","value":"e"}\n',
  )
})

test('a password table stays one through an export, and takes no plain passwords', async () => {
  const into = (table: string, file: string, ...flags: string[]) =>
    run(['import', table, '-', ...local(), ...flags], file)
  await into('p', `${'A'.repeat(32)}:7\n`)
  const rows = await exported('p', local())
  await into('p', rows, '--value', 'value')
  await into('p2', rows, '--format', 'hibp')
  expect((await into('p', 'hunter2\n', '--format', 'lines')).stderr).toMatch(/line 1: .*ntlm/)
  const tables = JSON.parse((await run(['tables', '--json', ...local()])).stdout)
  expect(tables.filter(({ kind }) => kind.hash === 'ntlm')).toMatchObject([
    { name: 'p', rows: 1, version: 2 },
    { name: 'p2', rows: 1 },
  ])
})

/** 64 MiB of one text, again and again, from a few kilobytes of gzip. */
const bomb = (start: string, text: string) =>
  Buffer.concat([gzipSync(start), ...Array(64).fill(gzipSync(Buffer.alloc(2 ** 20, text)))])

test.each([
  ['csv', bomb('id,name\nA,"open\n', 'B,b\n'), /line 2: .*never closed/],
  ['csv', bomb('id,name\n', ','), /line 2: a row is longer/],
  ['csv', gzipSync(`id,name\n"A"${','.repeat(16e6)}x\n`), /line 2: a row has over/],
  ['hibp', bomb('', '0'), /line 1: a row is longer/],
  ['json', bomb('', '['), /line 1: .*nested more than/],
  ['json', bomb('[[', '0,'), /line 1: a row is longer/],
])('endless %s input %# is refused within a small heap', async (format, input, message) => {
  const smallHeap = ['env', 'NODE_OPTIONS=--max-old-space-size=256']
  const { stderr } = await run(
    ['import', 'big', '-', '--format', format, ...local()],
    input,
    smallHeap,
  )
  expect(stderr).toMatch(message)
})
