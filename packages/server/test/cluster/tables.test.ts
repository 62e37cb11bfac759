import { setTimeout as sleep } from 'node:timers/promises'
import { jetstreamManager } from '@nats-io/jetstream'
import { connect } from '@nats-io/transport-node'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { connectNats } from '../../src/cluster/nats/connection.ts'
import { TableLog } from '../../src/cluster/storage/table-log.ts'
import { decodeRows } from '../../src/rows/chunk.ts'
import {
  adminOf,
  numberedRows,
  type Recording,
  recordingClient,
  removeFolder,
  spawnWorker,
  startNats,
  startServer,
  stopProcesses,
  type TestServer,
  temporaryFolder,
  textsOf,
  whileDoing,
} from '../support/index.ts'

let folder: string
let natsUrl: string
let first: TestServer
let second: TestServer
let client: Recording['client']

beforeAll(async () => {
  folder = await temporaryFolder()
  natsUrl = (await startNats(folder)).url
  const options = { nats: { url: natsUrl }, shards: 2, epochSeconds: 0 }
  first = await startServer(options)
  second = await startServer(options)
  await Promise.all([0, 1].map((shard) => spawnWorker(natsUrl, shard)))
  ;({ client } = await recordingClient(first.url))
})

afterAll(async () => {
  await Promise.all([client?.close(), first?.close(), second?.close()])
  await stopProcesses()
  await removeFolder(folder)
})

async function streamState(stream: string, filter: string) {
  const connection = await connect({ servers: natsUrl })
  onTestFinished(() => connection.close())
  const { streams } = await jetstreamManager(connection)
  return async () => (await streams.info(stream, { subjects_filter: filter })).state.subjects ?? {}
}

async function openLog() {
  const nats = await connectNats({ url: natsUrl }, first.app.log)
  onTestFinished(() => nats.connection.close())
  return TableLog.open(nats)
}

test('values and batches may be longer than a NATS message', async () => {
  const long = 'x'.repeat(2 ** 20)
  await first.table('long').replace(numberedRows(10))
  await first.table('long').batch(['a', 'b'].map((key) => ({ key, value: long })))
  const values = textsOf(await client.table('long').getMany(['b', 'key 3']))
  expect(values[0] === long).toBe(true)
  expect(values[1]).toBe('value 3')
})

test('every reply is from one version, while two coordinators write and the table regrows', async () => {
  const keys = numberedRows(12).map(({ key }) => key)
  await first.table('busy').replace(numberedRows(12, () => '0'))
  let acknowledged = 0
  const write = async () => {
    for (let round = 1; round <= 40; round += 1) {
      const value = `${round}`.padEnd(round > 25 ? 1000 : 2)
      const more = numberedRows(round === 10 ? 20_000 : 0).slice(12)
      await [first, second][round % 2]
        .table('busy')
        .batch([...keys.map((key) => ({ key, value })), ...more])
      acknowledged = round
    }
  }
  const look = async () => {
    const before = acknowledged
    const rounds = new Set(textsOf(await client.table('busy').getMany(keys)).map(Number))
    expect(rounds.size).toBe(1)
    expect([...rounds][0]).toBeGreaterThanOrEqual(before)
  }
  await whileDoing(write(), look)
  await look()
  expect(await client.table('busy').getText('key 19999')).toBe('value 19999')
})

test('a bucket table grows before the write that needs the room, so lookups never wait', async () => {
  await first.table('growing').replace(numberedRows(12))
  const log = await openLog()
  const before = await log.head('growing')
  const version = await first.table('growing').batch(numberedRows(20_000))
  const after = await log.head('growing')
  expect(after.sequence).toBeGreaterThan(before.sequence)
  expect(after.sequence).toBeLessThan(version)
  expect(await client.table('growing').getText('key 19999')).toBe('value 19999')
})

test('snapshots keep the log short, and a drop leaves nothing', async () => {
  const logged = await streamState('BLINDKV_LOG', 'blindkv.log.churn.write')
  const blobs = await streamState('BLINDKV_BLOBS', 'blindkv.blob.churn.>')
  const rows = (round: number) => numberedRows(400, () => `${round}`.padEnd(1000))
  await first.table('churn').replace(rows(0))
  for (let round = 1; round <= 80; round += 1) await first.table('churn').batch(rows(round))
  await vi.waitUntil(async () => (await logged())['blindkv.log.churn.write'] < 40, 30_000)
  expect(Object.keys(await blobs()).length).toBeLessThanOrEqual(5)
  expect(Number(await client.table('churn').getText('key 7'))).toBe(80)
  expect(await adminOf(second.url, 'churn').export()).toEqual(
    new Map(rows(80).map(({ key, value }) => [key, value])),
  )
  await second.table('churn').drop()
  await expect(client.table('churn').get('key 7')).rejects.toMatchObject({ code: 'UNKNOWN_TABLE' })
  expect([await logged(), await blobs()]).toEqual([{}, {}])
})

test('of two replacements at once one stands whole, and a failed one changes nothing', async () => {
  const rows = (value: string) => numberedRows(500, () => value)
  await Promise.all([
    first.table('raced').replace(rows('a')),
    second.table('raced').replace(rows('b')),
  ])
  const twice = ['1', '2'].map((value) => ({ key: 'key 1', value }))
  await expect(first.table('raced').replace(twice)).rejects.toMatchObject({ code: 'DUPLICATE_KEY' })
  const values = textsOf(await client.table('raced').getMany(numberedRows(8).map(({ key }) => key)))
  expect(values.join('')).toMatch(/^(a{8}|b{8})$/)
})

test('a table that is dropped during an upload takes its grants with it', async () => {
  await first.table('gone').replace(numberedRows(2), { access: 'grants' })
  const [grant] = (await first.table('gone').grant({ keys: ['key 0'] })).grants
  async function* slowly() {
    await second.table('gone').drop()
    yield* numberedRows(2)
  }
  await first.table('gone').replace(slowly())
  await expect(client.table('gone').get('key 0', { grant })).rejects.toMatchObject({
    code: 'ACCESS_DENIED',
  })
})

// A coordinator that thought it had lost would delete the snapshot that the table now rests on.
test('a definition that is sent again counts as taken, and a rival to it does not', async () => {
  await first.table('resent').replace(numberedRows(2))
  const log = await openLog()
  const { sequence, definition } = await log.head('resent')
  const earlier = { sequence: sequence - 1 }
  const rival = { ...definition, details: { ...definition.details, id: 'another' } }
  expect(await log.define('resent', earlier, definition)).toBe(true)
  expect(await log.define('resent', earlier, rival)).toBe(false)
  expect(await log.define('resent', earlier)).toBe(false)
})

test('an export that is read slowly outlives the snapshot that it began with', async () => {
  const rows = (letter: string) => numberedRows(40, () => letter.repeat(2 ** 19))
  await first.table('slow').replace(rows('a'))
  const response = await adminOf(first.url, 'slow').send('GET', '/rows')
  await second.table('slow').replace(rows('b').slice(0, 1))
  const exported = [...decodeRows(new Uint8Array(await response.arrayBuffer()))]
  expect(exported.map(({ value }) => value[0])).toEqual(Array(40).fill(0x61))
})

test('an acknowledgement without a sequence number does not count as stored', async () => {
  const nats = await connectNats({ url: natsUrl }, first.app.log)
  onTestFinished(() => nats.connection.close())
  const { blobs } = await TableLog.open(nats)
  vi.spyOn(nats.stream, 'publish').mockResolvedValueOnce({ stream: '', seq: 0, duplicate: true })
  const blob = await blobs.put('test', [Buffer.from('bytes')])
  expect(`${await blobs.readWhole(blob)}`).toBe('bytes')
})

test('a hold asked of one coordinator keeps back the epochs of another', async () => {
  await first.table('held').replace(numberedRows(2), { access: 'grants' })
  const epoch = async (query = '') =>
    (await (await fetch(`${first.url}/v1/tables/held${query}`)).json()).access.epoch
  const held = await epoch('?hold=4')
  await second.app.blindkv.checkReady()
  const starting = second.table('held').startEpoch()
  await sleep(1500)
  expect(await epoch()).toBe(held)
  expect(await starting).toEqual({ epoch: held + 1 })
})
