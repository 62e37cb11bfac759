// Both engines and every access mode share one cluster, since equality keys take long to make.
import { afterAll, beforeAll, expect, test } from 'vitest'
import {
  adminOf,
  numberedRows,
  post,
  type Recording,
  recordingClient,
  refusal,
  removeFolder,
  spawnWorker,
  startNats,
  startServer,
  stopProcesses,
  type TestProcess,
  type TestServer,
  temporaryFolder,
  textsOf,
} from '../support/index.ts'

const ROWS = numberedRows(500)
let folder: string
let natsUrl: string
let workers: TestProcess[]
let first: TestServer
let second: TestServer
let client: Recording['client']
let wire: Recording['wire']

beforeAll(async () => {
  folder = await temporaryFolder()
  natsUrl = (await startNats(folder)).url
  const coordinate = () => startServer({ nats: { url: natsUrl }, shards: 2, epochSeconds: 0 })
  first = await coordinate()
  second = await coordinate()
  workers = await Promise.all([0, 1].map((shard) => spawnWorker(natsUrl, shard)))
  ;({ client, wire } = await recordingClient(second.url))
})

afterAll(async () => {
  await Promise.allSettled([client, first, second].map((each) => each?.close()))
  await stopProcesses()
  await removeFolder(folder)
})

test.each(['bucket', 'equality'] as const)('%s tables answer across shards', async (engine) => {
  const name = `${engine}.v1`
  const summary = await first.table(name).replace(numberedRows(2000), { engine })
  expect(summary).toMatchObject({ rows: 2000, layout: { shards: 2 } })
  await first.table(name).batch([
    { key: 'key 0', value: 'changed' },
    { key: 'key 1', delete: true },
  ])
  const values = await client.table(name).getMany(['key 0', 'key 1', 'key 2', 'key 1999'])
  expect(textsOf(values)).toEqual(['changed', undefined, 'value 2', 'value 1999'])
  expect(await second.app.blindkv.tables()).toContainEqual(
    expect.objectContaining({ name, rows: 1999 }),
  )

  // Keys registered at one coordinator serve at the other, which refuses what one machine does.
  const { path, sent } = wire.last('/lookup')
  const outOfRange = sent.slice(0, 48 + (sent.length - 48) / 4).fill(255, -64)
  expect(await refusal(post(first.url + path, outOfRange))).toEqual([400, 'BAD_QUERY'])
  expect(await refusal(post(first.url + path, outOfRange.fill(0, 16, 48)))).toEqual([
    410,
    'UNKNOWN_EVALUATION_KEYS',
  ])
})

// Keys 0 to 7 fall in both shards. Equality lookups are slow, so they take fewer.
const cases = [
  { engine: 'bucket', keys: ROWS.slice(0, 8).map(({ key }) => key) },
  { engine: 'equality', keys: ['key 0'] },
] as const
const valuesOf = (keys: readonly string[]) => keys.map((key) => key.replace('key', 'value'))

test.each(cases)('$engine: known keys work through any coordinator', async ({ engine, keys }) => {
  const table = first.table(`known-${engine}`)
  await table.replace(ROWS, { engine, access: 'known-keys' })
  await table.batch([
    { key: 'key 400', delete: true },
    { key: keys[0], value: 'changed' },
  ])
  const found = await client.table(`known-${engine}`).getMany([...keys, 'key 400'])
  expect(textsOf(found)).toEqual(['changed', ...valuesOf(keys.slice(1)), undefined])
  expect((await adminOf(second.url, `known-${engine}`).export()).get(keys[0])).toBe('changed')
})

test.each(cases)('$engine: two coordinators grant at once', async ({ engine, keys }) => {
  await first.table(engine).replace(ROWS, { engine, access: 'grants' })
  const [present, absent] = await Promise.all([
    first.table(engine).grant({ keys }),
    second.table(engine).grant({ keys: ['missing'] }),
  ])
  const grant = [...present.grants, ...absent.grants]
  const found = await client.table(engine).getMany([...keys, 'missing'], { grant })
  expect(textsOf(found)).toEqual([...valuesOf(keys), undefined])
})

test('restarted workers keep the epoch, and a revocation holds on every coordinator', async () => {
  const table = first.table('restart')
  await table.replace(ROWS, { access: 'grants' })
  const [grant, other] = (await table.grant({ keys: ['key 1', 'key 2'] })).grants
  const read = () => client.table('restart').getText('key 1', { grant })
  await table.put('key 1', 'changed')
  await Promise.all(workers.map((worker) => worker.stop('SIGKILL')))
  await Promise.all([0, 1].map((shard) => spawnWorker(natsUrl, shard)))
  expect(await read()).toBe('value 1')
  await table.startEpoch()
  expect(await read()).toBe('changed')
  await table.revoke({ keys: ['key 1'] })
  await expect(read()).rejects.toMatchObject({ code: 'ACCESS_DENIED' })
  expect(await client.table('restart').getText('key 2', { grant: other })).toBe('value 2')
})
