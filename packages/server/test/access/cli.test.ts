import { readdir, readFile, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { checkCredentials, connect } from '@blindkv/client-wasm'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import vectors from '../../../shared/test/vectors/access.json' with { type: 'json' }
import { storedAccessState } from '../../src/access/state.ts'
import { openStore } from '../../src/disk/store.ts'
import {
  ADMIN_TOKEN,
  removeFolder,
  spawnServer,
  startCli,
  stopProcesses,
  temporaryFolder,
} from '../support/index.ts'

const { username, password, key } = vectors.credentials
let folder: string
let data: string
let server: Awaited<ReturnType<typeof spawnServer>>

async function run(...args: string[]) {
  const { output, exited } = startCli(args)
  return { code: await exited, ...output }
}

const remote = (...args: string[]) => run(...args, '--url', server.url)
const serve = () => spawnServer(['--data', data, '--epoch-seconds', '0', '--log-level', 'debug'])

async function file(name: string, text: string) {
  await writeFile(join(folder, name), text)
  return join(folder, name)
}

async function importPrices(table: string, apple: number, ...flags: string[]) {
  const prices = await file('prices.csv', `ticker,price\nAAPL,${apple}\nMSFT,20\n`)
  return run('import', table, prices, '--value', 'price', '--data', data, ...flags)
}

beforeAll(async () => {
  folder = await temporaryFolder()
  data = join(folder, 'data')
  const pairs = await file('pairs.txt', `${username}:${password}\r\n\r\nbob:with:colons\nnobody:\n`)
  await run('import', 'leaks', pairs, '--format', 'credentials', '--data', data)
  await importPrices('prices', 10, '--access', 'grants')
  server = await serve()
})

afterAll(async () => {
  await stopProcesses()
  await removeFolder(folder)
})

test('a grant outlives a crash and a new import, but not a revocation', async () => {
  const { stdout } = await remote('grant', 'prices', 'AAPL')
  expect(stdout).toMatch(/^bkg1_[\w-]+\n$/)
  const get = () => remote('get', 'prices', 'AAPL', '--grant', stdout.trim())
  expect(await get()).toMatchObject({ code: 0, stdout: '10\n' })

  await server.stop('SIGKILL')
  expect(Object.values(await importPrices('prices', 11)).join()).toContain('grants: a row opens')
  server = await serve()
  expect(await get()).toMatchObject({ code: 0, stdout: '11\n' })

  expect((await remote('revoke', 'prices', 'AAPL')).code).toBe(0)
  await server.stop('SIGKILL')
  server = await serve()
  const denied = { code: 2, stdout: '', stderr: expect.stringContaining('ACCESS_DENIED') }
  expect(await get()).toMatchObject(denied)
})

test('groups are made, listed, granted and deleted', async () => {
  const keys = await file('keys.txt', '\ufeffMSFT\r\n\r\nGONE\r\n')
  await remote('group', 'prices', 'gold', '--keys-from', keys)
  await remote('group', 'prices', 'gold', 'AAPL', '--add')
  expect((await remote('group', 'prices')).stdout).toBe('gold\t3\n')
  const grant = (await remote('grant', 'prices', '--group', 'gold')).stdout.trim()
  expect((await remote('get', 'prices', 'MSFT', '--grant', grant)).stdout).toBe('20\n')
  expect((await remote('get', 'prices', 'GONE', '--grant', grant)).code).toBe(1)
  expect((await remote('revoke', 'prices', 'MSFT')).stderr).toContain('group gold still opens')
  expect((await remote('group', 'prices', 'gold')).stdout).toMatch(/^AAPL\n.+\n.+\n$/)
  expect((await remote('group', 'prices', 'gold', '--add')).stderr).toContain('BAD_USAGE')
  await remote('grant', 'prices', 'IBM')
  expect((await remote('granted', 'prices')).stdout).toMatch(/^IBM$/m)
  expect((await remote('group', 'prices', '..', '--delete')).stderr).toContain("group's name")
  await remote('group', 'prices', 'gold', '--delete')
  expect((await remote('get', 'prices', 'MSFT', '--grant', grant)).code).toBe(2)
})

test('the breach check finds a pair, and neither half of it alone', async () => {
  const client = await connect(server.url)
  onTestFinished(() => client.close())
  const leaks = client.table('leaks')
  expect(await checkCredentials(leaks, 'alice@example.com', password)).toBe(true)
  expect(await checkCredentials(leaks, 'BOB', 'with:colons')).toBe(true)
  expect(await checkCredentials(leaks, 'bob', password)).toBe(false)
  expect(await checkCredentials(leaks, username, password.toUpperCase())).toBe(false)
  expect((await remote('export', 'leaks')).stdout).toContain(key)
})

test('a broken line of credentials is named but not quoted', async () => {
  const pairs = await file('broken.txt', 'a:b\ncarol hunter2\n')
  const { code, stderr } = await remote('import', 'broken', pairs, '--format', 'credentials')
  expect([code, stderr.includes('line 2'), stderr.includes('hunter2')]).toEqual([2, true, false])
})

test('secrets stay in files that only the owner can read', async () => {
  const grant = (await remote('grant', 'prices', 'MSFT')).stdout.trim()
  const shown = [
    JSON.stringify([await remote('export', 'prices'), await remote('export', 'leaks')]),
  ]
  for (const path of ['v1/tables', 'v1/tables/prices', 'v1/tables/leaks', 'metrics']) {
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}` }
    shown.push(await (await fetch(`${server.url}/${path}`, { headers })).text())
  }
  await server.stop()
  shown.push(server.output.stdout, server.output.stderr)

  const store = await openStore(data)
  await store.load()
  const [{ seed }, { rules }] = store.tables().map(storedAccessState)
  await store.close()
  for (const secret of [seed, rules, grant]) expect(shown.join()).not.toContain(secret)
  const modes = []
  for (const name of await readdir(data, { recursive: true })) {
    const status = await stat(join(data, name))
    if (!status.isFile()) continue
    const bytes = await readFile(join(data, name))
    expect(bytes.includes(password)).toBe(false)
    if (bytes.includes(seed) || bytes.includes(rules)) modes.push(status.mode & 0o777)
  }
  expect(modes).toEqual([0o600, 0o600])
})
