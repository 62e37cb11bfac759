import { createHash } from 'node:crypto'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { checkPassword, connect } from '@blindkv/client-wasm'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { removeFolder, spawnServer, stopProcesses, temporaryFolder } from '../support/index.ts'
import { csvOf, run } from './support.ts'

let folder: string
let url: string
let local: string[]
let remote: string[]

beforeAll(async () => {
  folder = await temporaryFolder()
  local = ['--data', join(folder, 'data')]
  const { stdout } = await run(
    ['import', 'stocks', '-', ...local],
    'Symbol,Name\nNA,Nano\n007,Bond\n',
  )
  expect(stdout).toMatch(/^Stored 2 rows.*Lookup .*B up.*anyone who can guess a key/s)
  await run(
    ['import', 'sealed', '-', '--value', 'value', '--access', 'known-keys', ...local],
    csvOf(1, 'old'),
  )
  await run(['import', 'sealed', '-', '--value', 'value', ...local], csvOf(2, 'new'))
  url = (await spawnServer(local)).url
  remote = ['--url', url]
})
afterAll(async () => {
  await stopProcesses()
  await removeFolder(folder)
})

test('get exits 0 if found, 1 if absent and 2 on an error', async () => {
  const get = (...args: string[]) => run(['get', ...args, ...remote])
  expect(await get('stocks', 'NA')).toEqual({
    code: 0,
    stdout: '{"Symbol":"NA","Name":"Nano"}\n',
    stderr: '',
  })
  expect(await get('stocks', '7')).toMatchObject({ code: 1, stdout: '' })
  expect(await get('sealed', 'k1', 'k2', 'k0')).toMatchObject({ code: 1, stdout: 'new\n\nnew\n' })
  expect(await get('nothing', 'NA')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('UNKNOWN_TABLE'),
  })
})

test.each([
  [[], /Usage/],
  [['get', 'stocks'], /missing required argument/],
  [['get', 'stocks', 'NA', '--url', 'localhost:1'], /http:\/\//],
  [['put', 'stocks', 'NA'], /either a value or --file/],
  [['import', 't', 'a.csv', '--engine', 'fast'], /bucket, equality/],
  [['import', 't', 'missing.csv'], /BAD_FILE: cannot read missing.csv/],
  [['import', '../t', '-'], /BAD_TABLE_NAME/],
  [['tables', '--data', 'missing'], /BAD_DATA_FOLDER/],
])('%j exits 2 and says why', async (args, message) => {
  const { code, stderr } = await run(args)
  expect(stderr).toMatch(message)
  expect(code).toBe(2)
})

test("a server's folder can be listed but not changed, and a replacement keeps its access", async () => {
  expect((await run(['drop', 'stocks', ...local])).stderr).toMatch(/DATA_FOLDER_IN_USE.*--url/)
  const [direct, served] = await Promise.all(
    [local, remote].map((at) => run(['tables', '--json', ...at])),
  )
  expect(JSON.parse(direct.stdout)).toEqual(JSON.parse(served.stdout))
  expect(JSON.parse(direct.stdout)[0]).toMatchObject({
    name: 'sealed',
    rows: 2,
    access: 'known-keys',
  })
  expect((await run(['export', 'sealed', ...local])).stdout).toContain(
    '{"key":"k1","value":"new"}\n',
  )
})

test('writes of any bytes survive an export and an import', async () => {
  await run(['import', 'live', '-', '--value', 'value', ...remote], gzipSync(csvOf(3, 'x')))
  await run(['put', 'live', '..', '--file', '-', ...remote], Uint8Array.of(0xff, 0))
  await run(['put', 'live', '', '\ufeffempty key', ...remote])
  await run(['delete', 'live', 'k0', ...remote])
  const refused = await run(
    ['batch', 'live', '-', ...remote],
    '{"key":"no","value":""}\n{"key":"k1"}',
  )
  expect(refused.stderr).toMatch(/line 2: give one of/)
  await run(['batch', 'live', '-', ...remote], '{"key":"k1","delete":true}\n{"key":"é","value":""}')

  const file = join(folder, 'live.jsonl.gz')
  const copy = ['--data', join(folder, 'copy')]
  await run(['export', 'live', file, ...remote])
  await run(['import', 'copy', file, '--value', 'value', ...copy])
  const { stdout } = await run(['export', 'copy', ...copy])
  expect(
    stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual([
    { key: '', value: '\ufeffempty key' },
    { key: '..', valueBase64: '/wA=' },
    { key: 'k2', value: 'x' },
    { key: 'é', value: '' },
  ])
  expect((await run(['drop', 'live', ...remote])).code).toBe(0)
  expect((await run(['export', 'live', ...remote])).stderr).toContain('UNKNOWN_TABLE')
})

test('a broken or blank file leaves the old table', async () => {
  expect((await run(['import', 'stocks', '-', ...remote], 'k,v\na,1\na,2\n')).stderr).toContain(
    'DUPLICATE_KEY',
  )
  expect((await run(['import', 'stocks', '-', ...remote], '\n')).stderr).toContain('blank')
  expect((await run(['export', 'stocks', ...remote])).stdout).toContain('Bond')
})

test('imported hashes answer checkPassword', async () => {
  const hash = createHash('sha1').update('hunter2').digest('hex')
  await run(['import', 'passwords', '-', '--format', 'hibp', ...remote], `${hash}:2,203\r\n`)
  const client = await connect(url)
  expect(await checkPassword(client.table('passwords'), 'hunter2')).toBe(2203)
  await client.close()
})
