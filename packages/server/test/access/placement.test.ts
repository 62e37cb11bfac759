// What a holder learns from where rows lie, and from comparing two builds of one epoch.
import { expect, onTestFinished, test } from 'vitest'
import { accessStateFor, nextAccessState } from '../../src/access/state.ts'
import { directClient, text } from '../engines/direct.ts'
import {
  numberedRows,
  removeFolder,
  spawnWorker,
  startNats,
  startServer,
  stopProcesses,
  temporaryFolder,
} from '../support/index.ts'
import { eavesdropper } from './eavesdropper.ts'

const ENGINES = [
  { engine: 'bucket', preset: 'bucket' },
  { engine: 'equality', preset: 'equality-simd' },
] as const

test("a row's place in its bucket does not follow its key's rank", async () => {
  const server = await startServer({ epochSeconds: 0 })
  onTestFinished(() => server.close())
  const table = server.table('t')
  await table.replace([{ key: 'a', value: 'first' }, ...numberedRows(5000)], { access: 'grants' })
  const [grant] = (await table.grant({ keys: ['a'] })).grants
  const spy = await eavesdropper(server.url, 't', 'bucket')
  onTestFinished(spy.close)
  const offsets: number[] = []
  for (let epoch = 0; epoch < 32; epoch += 1) {
    await table.startEpoch()
    offsets.push((await spy.record('a', grant)).offset())
  }
  expect(offsets).not.toContain(-1)
  // A bucket holds three or four. By rank, the lowest key would nearly always be the first.
  expect(offsets.filter((offset) => offset === Math.min(...offsets)).length).toBeLessThan(26)
})

test.each(ENGINES)('$engine: the order of the rows changes no byte of a reply', ({ preset }) => {
  const client = directClient(preset)
  // More than one of the equality engine's cycles holds.
  const rows = numberedRows(20_000).map(({ key, value }) => ({
    key: text(key),
    value: text(value),
  }))
  const forwards = client.table(rows)
  const backwards = client.build(forwards.layout, rows.toReversed())
  onTestFinished(() => void [forwards, backwards].map((table) => table.release()))
  const queries = client.session.encryptQueries(forwards.layout, [rows[0].key])
  expect(Buffer.from(forwards.reply(queries)).equals(backwards.reply(queries))).toBe(true)
})

test('a worker that builds an epoch again sends the same bytes', async () => {
  const folder = await temporaryFolder()
  const { url } = await startNats(folder)
  const server = await startServer({ nats: { url }, epochSeconds: 0 })
  onTestFinished(async () => {
    await server.close()
    await stopProcesses()
    await removeFolder(folder)
  })
  const worker = await spawnWorker(url, 0)
  const recorded = []
  for (const { engine, preset } of ENGINES) {
    await server.table(engine).replace(numberedRows(20), { engine, access: 'grants' })
    const { grants } = await server.table(engine).grant({ keys: ['key 1', 'absent'] })
    const spy = await eavesdropper(server.url, engine, preset)
    onTestFinished(spy.close)
    recorded.push(await spy.record('key 1', grants[0]))
  }
  await worker.stop()
  await spawnWorker(url, 0)
  expect(await Promise.all(recorded.map((reply) => reply.repeats()))).toEqual([true, true])
})

test('an epoch number that is built twice gets two seeds, from a state that had none', () => {
  const [first, second] = [1, 2].map(() => nextAccessState(accessStateFor('grants'), [[5, 1]]))
  expect(first.epoch).toBe(second.epoch)
  expect(first.epochSeed).not.toBe(second.epochSeed)
})
