import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { createServer } from 'node:net'
import { connect } from '@blindkv/client-wasm'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { startProcess, stopProcesses } from './support/processes.ts'
import { removeFolder, temporaryFolder } from './support/server.ts'

const DEMO = [process.execPath, 'packages/server/demo/main.ts']

afterAll(stopProcesses)

test('the demo steps aside from a busy port, answers, and leaves nothing behind', async () => {
  const occupant = createServer().listen(0, '127.0.0.1')
  await once(occupant, 'listening')
  const scratch = await temporaryFolder()
  onTestFinished(() => {
    occupant.close()
    return removeFolder(scratch)
  })
  const dataFolders = () => readdirSync(scratch).filter((name) => name.startsWith('blindkv'))
  const { port } = occupant.address()

  const demo = startProcess(DEMO, { PORT: String(port), TMPDIR: scratch })
  const url = await demo.printed(/http:\/\/127\.0\.0\.1:\d+(?=\n)/)
  expect(demo.output.stderr).toContain(`Port ${port} is in use`)
  expect(await (await fetch(url)).text()).toContain('Look up a stock')
  const client = await connect(url)
  expect(await client.table('tickers-bucket').getJson('aapl')).toMatchObject({ name: 'Apple' })
  await client.close()

  expect(dataFolders()).toHaveLength(1)
  expect(await demo.stop('SIGINT')).toBe(0)
  expect(dataFolders()).toEqual([])
})

test('a PORT that is no port is named', async () => {
  const demo = startProcess(DEMO, { PORT: 'eighty' })
  expect(await demo.exited).toBe(2)
  expect(demo.output.stderr).toContain('PORT must be a whole number from 0 to 65535, not "eighty"')
})
