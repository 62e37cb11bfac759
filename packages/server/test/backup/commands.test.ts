import { once } from 'node:events'
import {
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { run } from '../cli/support.ts'
import {
  adminOf,
  numberedRows,
  removeFolder,
  startCli,
  startServer,
  stopProcesses,
  type TestServer,
  temporaryFolder,
} from '../support/index.ts'

let folder: string
let server: TestServer
let file: string
let good: Buffer

const at = (name: string) => join(folder, name)
const failure = (text: string) => ({ code: 2, stderr: expect.stringContaining(text) })

function expectGoodFileAlone() {
  expect(readFileSync(file).equals(good)).toBe(true)
  expect(readdirSync(folder).filter((name) => name.startsWith('good'))).toEqual(['good'])
}

beforeAll(async () => {
  folder = await temporaryFolder()
  server = await startServer({ threads: 1 })
  await server.table('a').replace(numberedRows(2))
  await server.table('b').replace(numberedRows(3000, () => 'v'.repeat(1000)))
  file = at('good')
  writeFileSync(file, 'an older one', { mode: 0o644 })
  expect((await run(['backup', file, '--url', server.url])).stdout).toBe(
    'Backed up 2 tables: a, b.\n',
  )
  good = readFileSync(file)
})

afterAll(async () => {
  await server.close()
  await stopProcesses()
  await removeFolder(folder)
})

test('only its owner can read a backup', () => {
  expect(statSync(file).mode & 0o777).toBe(0o600)
})

test('no table is restored unless the whole file is sound and all may be', async () => {
  await server.table('a').drop()
  const restore = (bytes: Uint8Array, ...flags: string[]) =>
    run(['restore', '-', '--url', server.url, ...flags], bytes)
  expect(await restore(good.subarray(0, -40), '--force')).toMatchObject(failure('cut off'))
  expect(await restore(good.with(-1000, 0), '--force')).toMatchObject(failure('is damaged'))
  expect(await restore(Buffer.from('{"key": "a", "value": "1"}'))).toMatchObject(
    failure('not a blindkv backup'),
  )
  expect(await restore(good, '--table', 'a', '--table', 'c')).toMatchObject(failure('It has a, b'))
  expect(await restore(good)).toMatchObject(failure('NEEDS_FORCE: this would replace b,'))
  expect(await server.app.blindkv.tables()).toMatchObject([{ name: 'b', version: 1 }])

  expect((await restore(good, '--table', 'a')).stdout).toMatch(/^Restored a as of .*: 2 rows.*\n$/)
  expect(await server.app.blindkv.tables()).toMatchObject([{ rows: 2 }, { version: 1 }])
})

test('wrong places are named, and none is made', async () => {
  const remote = ['--url', server.url]
  for (const [text, ...args] of [
    ['BAD_FILE: cannot read', 'restore', at('missing'), '--data', at('new')],
    ['BAD_FILE: cannot read', 'restore', folder, '--data', at('new')],
    ['DATA_FOLDER_IN_USE', 'restore', file, '--data', server.data, '--force'],
    ['BAD_FILE: cannot write', 'backup', at('new/file'), ...remote],
    ['is not a file', 'backup', folder, ...remote],
    ['BAD_DATA_FOLDER', 'backup', file, '--data', at('new')],
    ['UNKNOWN_TABLE', 'backup', file, '--table', 'a', '--table', 'c', ...remote],
  ]) {
    expect(await run(args)).toMatchObject(failure(text))
  }
  expect(existsSync(at('new'))).toBe(false)
  expectGoodFileAlone()
})

test('a damaged table, or none, makes no backup, and a restore repairs it', async () => {
  const data = at('damaged')
  await run(['restore', file, '--data', data])
  truncateSync(join(data, 'tables/b.2/data.mdb'), 2 ** 20)
  const [hurt, empty] = [await startServer({ data, threads: 1 }), await startServer({ threads: 1 })]
  onTestFinished(() => Promise.all([hurt.close(), empty.close()]))
  for (const target of [`--data=${data}`, `--url=${hurt.url}`]) {
    expect(await run(['backup', file, target])).toMatchObject(failure('b is damaged'))
  }
  expect(await run(['backup', file, '--url', empty.url])).toMatchObject(failure('has no tables'))
  expectGoodFileAlone()

  const restore = ['restore', file, '--table', 'b', '--url', hurt.url]
  expect(await run(restore)).toMatchObject(failure('NEEDS_FORCE'))
  await run([...restore, '--force'])
  expect((await adminOf(hurt.url, 'b').export()).size).toBe(3000)
})

test('a table that does not fit is named, and those before it stay', async () => {
  const [{ memoryBytes }] = await server.app.blindkv.tables()
  const small = await startServer({ threads: 1, tableMemoryBytes: memoryBytes + 2 ** 20 })
  onTestFinished(small.close)
  const { code, stderr } = await run(['restore', file, '--url', small.url])
  expect([code, stderr]).toEqual([
    2,
    expect.stringMatching(/TABLE_TOO_LARGE.*Still to restore: b\n/),
  ])
  expect(await small.app.blindkv.tables()).toMatchObject([{ name: 'a' }])
})

test.each(['cut', 'ended', 'interrupted'])(
  'a download that is %s leaves the older file',
  async (how) => {
    const whole = await (await adminOf(server.url, 'b').send('GET', '/backup')).bytes()
    const link = createServer().listen(0, '127.0.0.1')
    onTestFinished(() => void link.close())
    await once(link, 'listening')
    const url = `http://127.0.0.1:${link.address().port}`
    const command = startCli(['backup', file, '--table', 'b', '--url', url])
    const [, response] = await once(link, 'request')
    await new Promise((sent) => response.write(whole.subarray(0, -1), sent))
    await expect.poll(() => readdirSync(folder).join(), { timeout: 30_000 }).toContain('.partial')
    if (how === 'cut') response.destroy()
    else if (how === 'ended') response.end()
    else command.child.kill('SIGINT')
    expect(await command.exited).toBe(how === 'interrupted' ? 130 : 2)
    expect(command.output.stderr).toContain(how === 'interrupted' ? '' : 'cut off')
    expectGoodFileAlone()
  },
)
