import { cp, readdir, readFile, rm, truncate, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { connect } from '@blindkv/client-wasm'
import * as fc from 'fast-check'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { withSnapshot } from '../../src/disk/snapshot.ts'
import { openStore } from '../../src/disk/store.ts'
import { decodeRows } from '../../src/rows/chunk.ts'
import { run } from '../cli/support.ts'
import {
  adminOf,
  numberedRows,
  removeFolder,
  startServer,
  temporaryFolder,
} from '../support/index.ts'

const PAGE = 4096
const ROWS = numberedRows(5000)
let folder: string
let copies = 0

beforeAll(async () => {
  folder = await temporaryFolder()
  await (await openStore(join(folder, 'sound'))).close()
  const server = await startServer({ data: join(folder, 'sound') })
  await server.table('hurt').replace(ROWS, { ignoreCase: true, access: 'grants' })
  await server.table('hurt').put('key 0', 'value 0')
  await server.table('other').replace(numberedRows(3))
  await server.close()
})

afterAll(() => removeFolder(folder))

async function copyWith(harm: (file: string) => Promise<void>) {
  const data = join(folder, `copy-${copies++}`)
  await cp(join(folder, 'sound'), data, { recursive: true })
  const table = (await readdir(join(data, 'tables'))).find((name) => name.startsWith('hurt'))
  await harm(join(data, 'tables', table, 'data.mdb'))
  return data
}

const edit = (change: (bytes: Buffer) => unknown) => async (file: string) => {
  const bytes = await readFile(file)
  change(bytes)
  await writeFile(file, bytes)
}

const HARMS = {
  'a page of 0xff': edit((bytes) => {
    const start = bytes.indexOf('value 2500') & -PAGE
    bytes.fill(0xff, start, start + PAGE)
  }),
  'a flipped bit': edit((bytes) => (bytes[bytes.indexOf('value 2500') + 7] ^= 1)),
  'a file cut in half': async (file) => truncate(file, (await readFile(file)).length / 2),
  'an empty file': (file) => truncate(file, 0),
  'a missing file': (file) => rm(file),
}

test.each(Object.entries(HARMS))('%s is named, never served, and repaired', async (_, harm) => {
  const data = await copyWith(harm)
  const exported = await run(['export', 'hurt', '--data', data])
  expect(exported).toMatchObject({ code: 2, stdout: '' })
  expect(exported.stderr).toContain('table hurt is damaged')

  const server = await startServer({ data })
  const client = await connect(server.url, { keyStore: 'memory' })
  onTestFinished(() => client.close().then(server.close))
  await expect(client.table('hurt').get('key 1')).rejects.toMatchObject({ code: 'TABLE_DAMAGED' })
  await expect(server.table('hurt').put('a', 'b')).rejects.toMatchObject({ code: 'TABLE_DAMAGED' })
  expect(await client.table('other').getText('key 1')).toBe('value 1')

  const repaired = await server.table('hurt').replace(numberedRows(2))
  expect(repaired).toMatchObject({ access: 'grants', ignoreCase: true, rows: 2 })
  expect((await adminOf(server.url, 'hurt').export()).size).toBe(2)
})

test('import and drop repair a folder, and never open a protected table', async () => {
  const input = 'key,value\na,1\n'
  const importInto = (data: string, ...flags: string[]) =>
    run(['import', 'hurt', '-', '--format', 'csv', '--data', data, ...flags], input)
  const listed = async (data: string) =>
    JSON.parse((await run(['tables', '--json', '--data', data])).stdout)

  const cut = await copyWith(HARMS['a file cut in half'])
  expect((await run(['tables', '--data', cut])).stderr).toContain('table hurt is damaged')
  expect((await importInto(cut)).code).toBe(0)
  expect(await listed(cut)).toMatchObject([{ name: 'hurt', access: 'grants', rows: 1 }, {}])

  const lost = await copyWith(async (file) => {
    await HARMS['a file cut in half'](file)
    await rm(join(file, '../settings.json'))
  })
  expect((await importInto(lost)).stderr).toContain('--access')
  expect((await run(['drop', 'hurt', '--data', lost])).code).toBe(0)
  expect(await listed(lost)).toMatchObject([{ name: 'other' }])
})

test('whatever bytes change, a table is damaged or holds exactly its rows', async () => {
  const expected = ROWS.map(({ key, value }) => `${key}=${value}`).sort()
  const outcomes = new Set()
  const harms = fc.record({
    page: fc.nat(),
    // A page's head holds its pointers.
    offset: fc.oneof(fc.nat(40), fc.nat(PAGE - 1)),
    length: fc.constantFrom(1, 8, 512),
    mask: fc.integer({ min: 1, max: 255 }),
  })
  const check = fc.property(harms, async ({ page, offset, length, mask }) => {
    const data = await copyWith(
      edit((bytes) => {
        const start = (page % (bytes.length / PAGE)) * PAGE + offset
        for (const at of bytes.subarray(start, start + length).keys()) bytes[start + at] ^= mask
      }),
    )
    const store = await openStore(data)
    await store.load(['hurt'])
    const table = store.table('hurt')
    outcomes.add(store.damaged.has('hurt'))
    const rows = (chunks) => [...chunks].flatMap((chunk) => [...decodeRows(chunk)])
    if (table) {
      const found = await withSnapshot(table.location, (snapshot) => rows(snapshot.chunks()))
      expect(found.map(({ key, value }) => `${key}=${value}`).sort()).toEqual(expected)
    }
    await store.close()
  })
  await fc.assert(check, { seed: 3, numRuns: 25 })
  expect(outcomes).toContain(true)
})
