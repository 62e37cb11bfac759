import { afterAll, beforeAll, expect, test } from 'vitest'
import {
  numberedRows,
  type Recording,
  recordingClient,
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

beforeAll(async () => {
  folder = await temporaryFolder()
  natsUrl = (await startNats(folder)).url
  const coordinate = () => startServer({ nats: { url: natsUrl }, shards: 2, epochSeconds: 0 })
  first = await coordinate()
  second = await coordinate()
  workers = await Promise.all([0, 1].map((shard) => spawnWorker(natsUrl, shard)))
  ;({ client } = await recordingClient(second.url))
})

afterAll(async () => {
  await Promise.allSettled([client, first, second].map((each) => each?.close()))
  await stopProcesses()
  await removeFolder(folder)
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
  await table.delete('key 400')
  const found = await client.table(`known-${engine}`).getMany([...keys, 'key 400'])
  expect(textsOf(found)).toEqual([...valuesOf(keys), undefined])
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
  const [grant] = (await table.grant({ keys: ['key 1'] })).grants
  const read = () => client.table('restart').getText('key 1', { grant })
  await table.put('key 1', 'changed')
  await Promise.all(workers.map((worker) => worker.stop('SIGKILL')))
  await Promise.all([0, 1].map((shard) => spawnWorker(natsUrl, shard)))
  expect(await read()).toBe('value 1')
  await table.startEpoch()
  expect(await read()).toBe('changed')
  await table.revoke({ keys: ['key 1'] })
  await expect(read()).rejects.toMatchObject({ code: 'ACCESS_DENIED' })
})
