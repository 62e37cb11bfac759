import { execFileSync } from 'node:child_process'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { checkCredentials, checkPassword, connect } from '@blindkv/client-wasm'
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest'
import { run } from '../cli/support.ts'
import {
  adminOf,
  removeFolder,
  spawnServer,
  spawnWorker,
  startNats,
  stopProcesses,
  temporaryFolder,
} from '../support/index.ts'

const ROWS = [
  ...Array.from({ length: 19 }, (_, index) => [`Key ${index + 1}`, `value ${index + 1}`]),
  ['k'.repeat(1100), 'long key'],
  ['Added', 'later'],
]
const usual = {
  engine: 'bucket',
  access: 'public',
  ignoreCase: false,
  kind: { name: 'values' },
  rows: 21,
}
const passwords = { ...usual, ignoreCase: true, kind: { name: 'passwords', hash: 'sha1' }, rows: 2 }
const TABLES = [
  { ...usual, name: 'equality', engine: 'equality' },
  { ...usual, name: 'granted', access: 'grants' },
  { ...usual, name: 'known', access: 'known-keys' },
  { ...passwords, name: 'known-passwords', access: 'known-keys' },
  { ...usual, name: 'leaks', access: 'known-keys', kind: { name: 'credentials' }, rows: 1 },
  { ...passwords, name: 'passwords' },
  { ...usual, name: 'plain', ignoreCase: true },
]
let folder: string

beforeEach(async () => {
  folder = await temporaryFolder()
})

afterEach(async () => {
  await stopProcesses()
  await removeFolder(folder)
})

function unpack(name: string) {
  const archive = fileURLToPath(new URL(`format-1/${name}.tar.gz`, import.meta.url))
  execFileSync('tar', ['-xzf', archive, '-C', folder])
}

const listed = async (target: string) =>
  JSON.parse((await run(['tables', '--json', target])).stdout)

async function expectWhole(url: string) {
  expect(await listed(`--url=${url}`)).toMatchObject(TABLES)
  const client = await connect(url, { keyStore: 'memory' })
  onTestFinished(() => client.close())
  for (const name of ['plain', 'equality', 'known', 'granted']) {
    const stored = ROWS.map(([key, value]) => [name === 'plain' ? key.toLowerCase() : key, value])
    expect(await adminOf(url, name).export()).toEqual(new Map(stored))
    if (name === 'granted') continue
    expect(await client.table(name).getText('Added')).toBe('later')
    expect(await client.table(name).get('Key 0')).toBeUndefined()
  }
  for (const name of ['passwords', 'known-passwords']) {
    expect(await checkPassword(client.table(name), 'hunter2')).toBe(17)
  }
  expect(await checkCredentials(client.table('leaks'), 'alice', 'hunter2')).toBe(true)

  const { live, revoked, group } = JSON.parse(await readFile(join(folder, 'grants.json'), 'utf8'))
  const read = (key: string, grant: string) =>
    client
      .table('granted')
      .getText(key, { grant })
      .catch((error) => error.code)
  expect(await read('Key 1', live)).toBe('value 1')
  expect(await read('Key 2', revoked)).toBe('ACCESS_DENIED')
  expect([await read('Key 3', group), await read('Added', group)]).toEqual(['value 3', 'later'])
}

async function expectRestored(backup: string) {
  const data = `--data=${join(folder, 'restored')}`
  expect(await run(['restore', backup, data])).toMatchObject({ code: 0, stderr: '' })
  await expectWhole((await spawnServer([data])).url)
}

test('a data folder is read as it is, and then served whole, twice', async () => {
  unpack('folder')
  const data = `--data=${join(folder, 'data')}`
  expect(await listed(data)).toMatchObject(TABLES)
  expect((await run(['export', 'known', data])).stdout).toContain('long key')
  for (const _start of [1, 2]) {
    const server = await spawnServer([data])
    await expectWhole(server.url)
    await server.stop()
  }
})

test('a JetStream store is served whole, by workers that start before or after', async () => {
  unpack('cluster')
  const nats = await startNats(folder)
  await spawnWorker(nats.url, 0)
  const coordinator = await spawnServer(['--nats', nats.url, '--shards', '2'])
  await spawnWorker(nats.url, 1)
  await expectWhole(coordinator.url)
})

test('a data folder is backed up as it is, and its backup restores', async () => {
  unpack('folder')
  await run(['backup', join(folder, 'backup'), '--data', join(folder, 'data')])
  await expectRestored(join(folder, 'backup'))
})

test('a backup of format 1 restores', async () => {
  unpack('backup')
  await expectRestored(join(folder, 'tables.backup'))
})
