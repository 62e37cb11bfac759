import { execFile } from 'node:child_process'
import { cp, readdir, rename, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest'
import {
  adminOf,
  numberedRows,
  recordingClient,
  refusal,
  removeFolder,
  spawnServer,
  spawnWorker,
  startNats,
  stopProcesses,
  temporaryFolder,
  textsOf,
  whileDoing,
} from '../support/index.ts'

const KEYS = numberedRows(6).map(({ key }) => key)
let folder: string
let partition: Promise<string>

async function runPartitionScenario() {
  const scenario = fileURLToPath(new URL('partition-scenario.ts', import.meta.url))
  const namespaces = ['--map-root-user', '--net', '--pid', '--fork', '--kill-child', '--mount-proc']
  const own = await temporaryFolder()
  const command = [...namespaces, process.execPath, scenario, own]
  const running = promisify(execFile)('unshare', command, {
    timeout: 110_000,
    killSignal: 'SIGKILL',
  })
  return (await running.finally(() => removeFolder(own))).stdout
}

// It mostly waits for timeouts, in namespaces of its own, so it runs beside the other tests.
beforeAll(() => {
  partition = runPartitionScenario()
  partition.catch(() => {})
})

afterAll(() => Promise.allSettled([partition]))

beforeEach(async () => {
  folder = await temporaryFolder()
})

afterEach(async () => {
  await stopProcesses()
  await removeFolder(folder)
})

/** The table is imported before any worker runs. */
async function startCluster(shardsOfWorkers: number[], workerFlags: string[] = []) {
  const nats = await startNats(folder)
  const coordinate = (shards = 2) => spawnServer(['--nats', nats.url, '--shards', `${shards}`])
  const coordinator = await coordinate()
  const admin = adminOf(coordinator.url, 'things')
  expect((await admin.replace(numberedRows(20_000, () => 'first'))).status).toBe(200)
  const workers = await Promise.all(
    shardsOfWorkers.map((shard) => spawnWorker(nats.url, shard, workerFlags)),
  )
  const { client, wire } = await recordingClient(coordinator.url)
  onTestFinished(() => client.close())
  const expectValues = async (value: string) =>
    expect(textsOf(await client.table('things').getMany(KEYS))).toEqual(KEYS.map(() => value))
  const write = (value: string) =>
    adminOf(wire.url, 'things').batch(KEYS.map((key) => ({ key, value })))
  await expectValues('first')
  return { nats, coordinate, coordinator, workers, wire, expectValues, write }
}

test('killing one of two replicas under load fails no lookup, and killing both is a coded error', async () => {
  const { nats, coordinator, workers, wire, expectValues, write } = await startCluster([0, 1, 1])
  const start = wire.exchanges.length
  const killing = sleep(500)
    .then(() => workers[1].stop('SIGKILL'))
    .then(() => sleep(2000))
  await Promise.all([1, 2, 3].map(() => whileDoing(killing, () => expectValues('first'))))
  expect(new Set(wire.exchanges.slice(start).map(({ status }) => status))).toEqual(new Set([200]))
  expect((await write('later')).status).toBe(200)

  expect(await workers[2].stop('SIGTERM')).toBe(0)
  await Promise.all([
    expect(expectValues('later')).rejects.toMatchObject({
      code: 'SHARD_UNAVAILABLE',
      message: expect.stringContaining('shard 1'),
    }),
    expect(refusal(write('lost'))).resolves.toEqual([504, 'SHARD_UNAVAILABLE']),
  ])
  expect((await fetch(`${coordinator.url}/readyz`)).status).toBe(503)

  await spawnWorker(nats.url, 1)
  await expectValues('later')
  expect((await fetch(`${coordinator.url}/readyz`)).status).toBe(200)
})

test('a restart of NATS, of the coordinator or of a frozen worker loses no write', async () => {
  const { nats, coordinate, coordinator, workers, wire, expectValues, write } = await startCluster([
    0, 0, 1,
  ])
  expect((await write('one')).status).toBe(200)
  await Promise.all([nats.stop('SIGKILL'), coordinator.stop('SIGKILL')])
  await startNats(folder, { port: nats.port })
  wire.url = (await coordinate()).url
  await expectValues('one')

  // The log is trimmed past this replica while it sleeps.
  workers[0].child.kill('SIGSTOP')
  expect((await write('two')).status).toBe(200)
  const filler = numberedRows(4000, () => 'other').map(({ value }) => ({
    key: 'x'.repeat(1100),
    value,
  }))
  for (let round = 0; round < 4; round += 1) {
    expect((await adminOf(wire.url, 'things').batch(filler)).status).toBe(200)
  }
  await workers[1].stop()
  workers[0].child.kill('SIGCONT')
  await expectValues('two')
})

test('the number of shards changes with no row lost, and each worker keeps only its own', async () => {
  const data = join(folder, 'workers')
  const { nats, coordinate, coordinator, wire, expectValues, write } = await startCluster(
    [0, 1],
    ['--data', data],
  )
  const kept = async (shard: number) => {
    const directory = join(data, `shard-${shard}`, 'things', 'rows')
    const [file] = await readdir(directory)
    return (await stat(join(directory, file))).size
  }
  const half = await kept(0)
  expect(half / (half + (await kept(1)))).toBeCloseTo(1 / 2, 1)
  expect((await write('moved')).status).toBe(200)
  await spawnWorker(nats.url, 2)
  const larger = coordinate(3)
  await whileDoing(larger, () => expectValues('moved'))
  await coordinator.stop()
  wire.url = (await larger).url
  await expectValues('moved')
  expect((await (await fetch(`${wire.url}/v1/tables/things`)).json()).parts.rows.shards).toBe(3)
  expect((await kept(0)) / half).toBeCloseTo(2 / 3, 1)
})

test('a write or a table too large for a worker is refused before it is stored', async () => {
  const { wire, expectValues } = await startCluster([0, 1], ['--table-memory', '40'])
  const admin = adminOf(wire.url, 'things')
  const heavy = numberedRows(30, () => 'x'.repeat(2 ** 20))
  expect(await refusal(admin.batch(heavy))).toEqual([507, 'TABLE_TOO_LARGE'])
  expect(await refusal(admin.replace(heavy))).toEqual([507, 'TABLE_TOO_LARGE'])
  await expectValues('first')
})

test('a table too large for a stopped worker is refused, and a small replica still starts', async () => {
  const small = ['--table-memory', '40']
  const { nats, workers, wire, expectValues } = await startCluster([0, 1], small)
  const heavy = numberedRows(30, () => 'x'.repeat(2 ** 20))
  const admin = adminOf(wire.url, 'heavy')
  await Promise.all(workers.map((worker) => worker.stop()))
  expect(await refusal(admin.replace(heavy))).toEqual([507, 'TABLE_TOO_LARGE'])

  await Promise.all([0, 1].map((shard) => spawnWorker(nats.url, shard)))
  expect((await admin.replace(heavy)).status).toBe(200)
  const replica = await spawnWorker(nats.url, 0, small)
  expect(replica.output.stderr).toContain('table heavy needs')
  const { client } = await recordingClient(wire.url)
  onTestFinished(() => client.close())
  for (const key of KEYS) expect(await client.table('heavy').get(key)).toHaveLength(2 ** 20)
  await expectValues('first')
})

test.each([
  ['fewer', 1],
  ['as many', 3],
  ['more', 5],
])('after JetStream loses three writes, a running worker follows %s new ones', async (_, count) => {
  const { nats, workers, expectValues, write } = await startCluster([0, 1])
  const [store, backup] = [join(folder, 'jetstream'), join(folder, 'backup')]
  await write('kept')
  await cp(store, backup, { recursive: true })
  for (const value of ['lost 1', 'lost 2', 'lost 3']) await write(value)
  await expectValues('lost 3')

  // This worker sleeps through it all, so it never sees the log go back.
  const sleeper = await spawnWorker(nats.url, 1)
  sleeper.child.kill('SIGSTOP')
  await nats.stop('SIGKILL')
  await removeFolder(store)
  await rename(backup, store)
  await startNats(folder, { port: nats.port })
  await expectValues('kept')
  for (let round = 1; round <= count; round += 1) {
    expect((await write(`new ${round}`)).status).toBe(200)
  }
  await expectValues(`new ${count}`)
  sleeper.child.kill('SIGCONT')
  await workers[1].stop()
  await expectValues(`new ${count}`)
})

test('a partition is ridden out by a replica, or else reported, and heals', async () => {
  expect(JSON.parse(await partition)).toEqual({
    connected: 'before',
    withReplica: 'during',
    withoutReplica: 'SHARD_UNAVAILABLE',
    healed: 'during',
  })
})
