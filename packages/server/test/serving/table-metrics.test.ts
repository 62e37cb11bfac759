import { afterAll, expect, onTestFinished, test } from 'vitest'
import {
  metric,
  metricsText,
  numberedRows,
  removeFolder,
  spawnWorker,
  startNats,
  startServer,
  stopProcesses,
  temporaryFolder,
} from '../support/index.ts'

afterAll(stopProcesses)

test.each(['machine', 'cluster'])("a %s reports a table's rows and last change", async (host) => {
  const data = await temporaryFolder()
  onTestFinished(() => removeFolder(data))
  const nats = host === 'cluster' ? { url: (await startNats(data)).url } : undefined
  const start = () => startServer({ data, nats, threads: 1, epochSeconds: 0 })
  let server = await start()
  onTestFinished(() => server.close())
  if (nats) await spawnWorker(nats.url, 0)
  const rows = () => metric(server.url, 'blindkv_table_rows{table="t"}')
  const changedAt = () => metric(server.url, 'blindkv_table_changed_timestamp_seconds{table="t"}')
  async function expectChange(change: () => Promise<unknown>, count: number) {
    const before = Date.now() / 1000
    await change()
    expect(await changedAt()).toBeGreaterThanOrEqual(before)
    expect(await changedAt()).toBeLessThanOrEqual(Date.now() / 1000)
    await expect.poll(rows, { timeout: 30_000 }).toBe(count)
  }

  await expectChange(() => server.table('t').replace(numberedRows(5), { access: 'grants' }), 5)
  await expectChange(() => server.table('t').put('new', 'row'), 6)
  const last = await changedAt()
  for (let epochs = 0; epochs < 3; epochs += 1) await server.table('t').startEpoch()
  await server.close()
  server = await start()
  expect(await changedAt()).toBe(last)
  await expectChange(() => server.table('t').replace(numberedRows(2)), 2)
  await server.table('t').drop()
  expect(await metricsText(server.url)).not.toMatch(/^blindkv_table_/m)
})
