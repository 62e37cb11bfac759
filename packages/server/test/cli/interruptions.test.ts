import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { afterEach, beforeEach, expect, test } from 'vitest'
import { removeFolder, startCli, stopProcesses, temporaryFolder } from '../support/index.ts'
import { csvOf, run } from './support.ts'

const OLD = '{"key":"k0","value":"old"}\n'

let data: string
let importing: string[]
const staged = () => readdir(join(data, 'staging'))
const exported = async () => (await run(['export', 't', '--data', data])).stdout

beforeEach(async () => {
  data = await temporaryFolder()
  importing = ['import', 't', '-', '--value', 'value', '--data', data]
  await run(importing, csvOf(1, 'old'))
})
afterEach(async () => {
  await stopProcesses()
  await removeFolder(data)
})

test('kill -9 in an import keeps the old table, frees the lock and wastes no space', async () => {
  const victim = startCli(importing)
  await new Promise((resolve) => victim.child.stdin.write(csvOf(20_000, 'x'.repeat(100)), resolve))
  expect(await staged()).toHaveLength(1)
  await victim.stop('SIGKILL')
  expect(await exported()).toBe(OLD)
  expect((await run(importing, csvOf(1, 'new'))).code).toBe(0)
  expect(await staged()).toEqual([])
})

test('an import that the disk refuses is a coded error, and keeps the old table', async () => {
  const smallFiles = ['sh', '-c', 'ulimit -f 1000 && exec "$@"', 'sh']
  const { code, stderr } = await run(importing, csvOf(20_000, 'x'.repeat(100)), smallFiles)
  expect(stderr).toContain('DISK_FULL')
  expect(code).toBe(2)
  expect(await staged()).toEqual([])
  expect(await exported()).toBe(OLD)
})
