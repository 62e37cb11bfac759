import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { checkPassword, connect } from '@blindkv/client-wasm'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { loadAddon } from '../../src/addon/load.ts'
import { readOnlyTable } from '../../src/backup/tables.ts'
import { decodeRows } from '../../src/rows/chunk.ts'
import { run } from '../cli/support.ts'
import {
  adminOf,
  numberedRows,
  refusal,
  removeFolder,
  spawnWorker,
  startNats,
  startServer,
  stopProcesses,
  type TestServer,
  temporaryFolder,
  whileDoing,
} from '../support/index.ts'

const HOSTS = ['machine', 'cluster']
const OPTIONS = { threads: 1, epochSeconds: 0 }
const NTLM_OF_PASSWORD = '8846F7EAEE8FB117AD06BDD830B7586C'
const hosts: Record<string, TestServer> = {}
let folder: string

beforeAll(async () => {
  folder = await temporaryFolder()
  const { url } = await startNats(folder)
  await Promise.all([spawnWorker(url, 0), spawnWorker(url, 1)])
  hosts.cluster = await startServer({ ...OPTIONS, nats: { url }, shards: 2 })
  hosts.machine = await startServer(OPTIONS)
})

afterAll(async () => {
  for (const host of Object.values(hosts)) await host.close()
  await stopProcesses()
  await removeFolder(folder)
})

async function move(from: string[], to: string[]) {
  const file = join(folder, 'moved.backup')
  expect(await run(['backup', file, ...from])).toMatchObject({ code: 0, stderr: '' })
  expect(await run(['restore', file, ...to])).toMatchObject({ code: 0, stderr: '' })
}

async function lookUp(url: string, table: string, key: string, grant?: string) {
  const client = await connect(url, { keyStore: 'memory' })
  const asked = client.table(table)
  return (table === 'hashes' ? checkPassword(asked, key) : asked.getText(key, { grant }))
    .catch((error) => error.code)
    .finally(() => client.close())
}

const download = async (url: string, table: string) =>
  (await adminOf(url, table).send('GET', '/backup')).bytes()

test('tables move from a machine to a cluster and back, with all that protects them', async () => {
  const { machine, cluster } = hosts
  const rows = numberedRows(20)
  const kind = { name: 'passwords', hash: 'ntlm' }
  await machine.table('empty').replace([], { engine: 'equality' })
  await machine.table('known').replace(rows, { access: 'known-keys', ignoreCase: true })
  await machine.table('hashes').replace([{ key: NTLM_OF_PASSWORD, value: '9' }], { kind })
  const paid = machine.table('paid')
  await paid.replace(rows, { access: 'grants' })
  await paid.setGroup('gold', ['key 3', 'late'])
  const { grants } = await paid.grant({ keys: ['key 1', 'key 2'], groups: ['gold'] })
  await paid.revoke({ keys: ['key 2'] })
  await paid.put('late', 'after the epoch')
  const described = async ({ url }: TestServer) => [
    (await (await adminOf(url, '').send('GET', '/../../tables?brief=true')).json()).tables,
    (await (await fetch(`${url}/v1/tables/known`)).json()).access,
  ]
  const original = await described(machine)
  expect(original[0]).toHaveLength(4)

  async function expectWhole(host: TestServer, known: string) {
    expect(await described(host)).toEqual(original)
    expect(await host.table('paid').groupKeys('gold')).toEqual(['key 3', 'late'])
    for (const [expected, ...asked] of [
      [known, 'known', 'KEY 5'],
      [9, 'hashes', 'password'],
      ['value 1', 'paid', 'key 1', grants[0]],
      ['ACCESS_DENIED', 'paid', 'key 2', grants[1]],
      ['after the epoch', 'paid', 'late', grants[2]],
    ]) {
      expect(await lookUp(host.url, ...asked)).toBe(expected)
    }
  }
  await move(['--data', machine.data], ['--url', cluster.url])
  await expectWhole(cluster, 'value 5')
  await cluster.table('known').put('key 5', 'in the log')
  await move(['--url', cluster.url], ['--url', machine.url, '--force'])
  await expectWhole(machine, 'in the log')
})

test.each(HOSTS)("a %s's backup is of one moment, through writes and epochs", async (host) => {
  const { url, table } = hosts[host]
  const busy = table('busy')
  const ballast = numberedRows(1500, () => 'v'.repeat(1000))
  const round = (value: number) => ['a', 'z'].map((key) => ({ key, value: `${value}` }))
  await busy.replace([...ballast, ...round(0)], { access: 'grants' })
  await busy.setGroup('round', ['0'])
  async function change() {
    for (let number = 1; number <= 8; number += 1) {
      await busy.batch(round(number))
      await busy.setGroup('round', [`${number}`])
    }
  }
  const seen = new Set<number>()
  await whileDoing(change(), async () => {
    const { state, chunks } = await readOnlyTable(
      (await adminOf(url, 'busy').send('GET', '/backup')).body,
    )
    const rows = new Map(
      Array.from(decodeRows(await buffer(chunks)), (row) => [`${row.key}`, row.value]),
    )
    const written = Number(`${rows.get('a')}`)
    expect([rows.size, `${rows.get('z')}`]).toEqual([1502, `${written}`])
    expect([written - 1, written]).toContain(Number(loadAddon().listKeys(state.rules, 'round')))
    seen.add(written)
  })
  expect(seen.size).toBeGreaterThan(1)
})

test.each(HOSTS)(
  'a %s never shows a restored table unprotected, nor takes part of one',
  async (host) => {
    const { url, table } = hosts[host]
    await table('source').replace(numberedRows(2000), { access: 'grants' })
    const backup = await download(url, 'source')
    const { send } = adminOf(url, 'restored')
    const mode = async () => (await (await fetch(`${url}/v1/tables/restored`)).json()).access?.mode

    expect(await refusal(send('PUT', '/backup', backup.subarray(0, -1)))).toEqual([
      400,
      'BAD_BACKUP',
    ])
    expect(await mode()).toBeUndefined()
    const both = Promise.all([send('PUT', '/backup', backup), send('PUT', '/backup', backup)])
    await whileDoing(both, async () => expect([undefined, 'grants']).toContain(await mode()))
    expect((await both).map(({ status }) => status).sort()).toEqual([200, 409])
    expect(await mode()).toBe('grants')
  },
)

test.each(HOSTS)(
  'on a %s, a later grant for a group that the backup has still works',
  async (host) => {
    const { url, table } = hosts[host]
    const tiers = table('tiers')
    await tiers.replace(numberedRows(1), { access: 'grants' })
    await tiers.setGroup('gold', ['key 0'])
    const backup = await download(url, 'tiers')
    await tiers.put('key 0', 'a mistake')
    await tiers.startEpoch()
    const [grant] = (await tiers.grant({ groups: ['gold'] })).grants
    await adminOf(url, 'tiers').send('PUT', '/backup?force=true', backup)
    expect(await lookUp(url, 'tiers', 'key 0', grant)).toBe('value 0')
  },
)
