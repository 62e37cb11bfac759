import { afterAll, beforeAll, expect, test } from 'vitest'
import {
  adminOf,
  numberedRows,
  refusal,
  removeFolder,
  rowBytes,
  spawnServer,
  stopProcesses,
  temporaryFolder,
} from '../support/index.ts'

const JSON_TYPE = { 'content-type': 'application/json' }
const BODY_BYTES = 32_000_000

let data: string
let admin: ReturnType<typeof adminOf>

beforeAll(async () => {
  data = await temporaryFolder()
  // Past either cap the process dies, and the requests with it.
  const caps = ['prlimit', '--cpu=20', 'env', 'NODE_OPTIONS=--max-old-space-size=256']
  admin = adminOf((await spawnServer(['--data', data], caps)).url, 'things')
  await admin.replace(numberedRows(3), '?access=grants')
})

afterAll(async () => {
  await stopProcesses()
  await removeFolder(data)
})

test.each(['/batch', '/grants', '/revocations', '/groups/gold'])(
  'JSON that would fill the heap is refused at %s',
  async (path) => {
    const send = (body: string) => refusal(admin.send('POST', path, body, JSON_TYPE))
    const nested = '['.repeat(BODY_BYTES / 2) + ']'.repeat(BODY_BYTES / 2)
    expect(await send(nested)).toEqual([400, 'BAD_REQUEST'])
    for (const item of ['[],', '{},']) {
      const many = `{"writes":[${item.repeat(BODY_BYTES / 3)}0]}`
      expect(await send(many)).toEqual([413, 'BODY_TOO_LARGE'])
    }
  },
)

test('a full batch passes, and so do brackets inside strings', async () => {
  expect((await admin.batch(numberedRows(100_000))).status).toBe(200)
  const value = '\\"[,'.repeat(200_000)
  expect((await admin.batch([{ key: '\\', value }])).status).toBe(200)
})

test('a key of unsorted combining marks is refused on every way in', async () => {
  const marks = (pairs: number) => `a${'\u0301\u0323'.repeat(pairs)}`
  const rows = Array(400).fill({ key: marks(16_000), value: '' })
  const keys = JSON.stringify({ keys: [marks(1_000_000)] })
  for (const send of [
    () => admin.put(marks(1000), ''),
    () => admin.batch([{ key: marks(1_000_000), value: '' }]),
    () => admin.batch(rows),
    () => admin.send('POST', '/batch', rowBytes(rows)),
    () => admin.replace(rows),
    () => admin.send('POST', '/grants', keys, JSON_TYPE),
    () => admin.send('PUT', '/groups/gold', keys, JSON_TYPE),
  ]) {
    expect(await refusal(send())).toEqual([400, 'BAD_KEY'])
  }
})
