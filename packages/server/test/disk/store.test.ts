import { mkdir, readdir, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { afterEach, beforeEach, expect, test } from 'vitest'
import type { Snapshot } from '../../src/disk/snapshot.ts'
import { openSnapshot, withSnapshot } from '../../src/disk/snapshot.ts'
import type { Store } from '../../src/disk/store.ts'
import { openStore } from '../../src/disk/store.ts'
import { createTableWriter } from '../../src/disk/table-writer.ts'
import { decodeRows, encodeRows, wholeChunks } from '../../src/rows/chunk.ts'
import { LONGEST_KEY } from '../../src/rows/limits.ts'
import { removeFolder, temporaryFolder } from '../support/server.ts'

const SETTINGS = {
  engine: 'bucket',
  ignoreCase: false,
  kind: { name: 'values' },
  access: 'public',
} as const
const bytes = (text: string) => Buffer.from(text)
const rows = (...pairs: [string, string?][]) =>
  encodeRows(
    pairs.map(([key, value]) => ({
      key: bytes(key),
      value: value === undefined ? undefined : bytes(value),
    })),
  )
const contents = (snapshot: Snapshot) =>
  new Map(
    [...snapshot.chunks()]
      .flatMap((chunk) => [...decodeRows(chunk)])
      .map(({ key, value }) => [`${key}`, `${value}`]),
  )

let folder: string
let store: Store

beforeEach(async () => {
  folder = await temporaryFolder()
  store = await openStore(folder)
  await store.load()
})
afterEach(async () => {
  await store.close()
  await removeFolder(folder)
})

async function stage(...pairs: [string, string][]) {
  const staged = store.stage()
  const writer = createTableWriter(staged, SETTINGS)
  writer.addChunk(rows(...pairs))
  await writer.finish()
  return staged
}
const create = async (name: string, ...pairs: [string, string][]) =>
  store.install(name, await stage(...pairs))

async function reopen() {
  await store.close()
  store = await openStore(folder)
  await store.load()
}

test('any batches leave the rows, counts and histogram of a plain map', async () => {
  const long = 'k'.repeat(1024)
  const key = fc.constantFrom('', 'a', 'b', '\0', 'é', long, `${long}1`, `${long}2`)
  const value = fc.constantFrom(undefined, '', '\0\0', 'xy', 'v'.repeat(5000), 'w'.repeat(700_000))
  const batches = fc.array(fc.array(fc.tuple(key, value), { maxLength: 6 }), { maxLength: 4 })
  const property = fc.property(batches, async (list) => {
    const table = await create('model', ['a', 'first'])
    const model = new Map([['a', 'first']])
    const { version } = table.info
    await Promise.all(list.map((batch) => table.write({ rows: rows(...batch) })))
    for (const [name, text] of list.flat()) {
      if (text === undefined) model.delete(name)
      else model.set(name, text)
    }
    const lengths = [...model.values()].map((text) => text.length).sort((a, b) => a - b)
    expect(await withSnapshot(table.location, contents)).toEqual(model)
    expect(table.lengths().flatMap(([length, count]) => Array(count).fill(length))).toEqual(lengths)
    expect(table.info).toMatchObject({
      version: version + list.length,
      rows: model.size,
      valueBytes: lengths.reduce((a, b) => a + b, 0),
    })
  })
  await fc.assert(property, { seed: 1, numRuns: 30 })
})

test('a snapshot keeps its version through writes, a replacement and a drop', async () => {
  const table = await create('t', ['a', '1'], ['b', '2'])
  const snapshot = openSnapshot(table.location)
  await table.write({ rows: rows(['a', 'changed'], ['b']) })
  const replaced = await create('t', ['c', '3'])
  expect(replaced.info.version).toBe(3)
  await expect(table.write({ rows: rows(['a', 'late']) })).rejects.toMatchObject({
    code: 'UNKNOWN_TABLE',
  })
  await store.drop('t')
  expect(Object.fromEntries(contents(snapshot))).toEqual({ a: '1', b: '2' })
  await snapshot.close()
  expect(await readdir(join(folder, 'tables'))).toEqual([])
})

test('a staged table may be installed and written to while it is being read', async () => {
  const staged = await stage(['a', '1'])
  const snapshot = openSnapshot(staged)
  await (await store.install('t', staged)).write({ rows: rows(['a', '2']) })
  expect(contents(snapshot).get('a')).toBe('1')
  await snapshot.close()
})

test('rows and state outlive a restart, in files that only the owner reads', async () => {
  const table = await create('a.1', ['', 'empty key'])
  await table.write({ state: [['secret', bytes('1')]] })
  await table.write({ state: [['secret', bytes('2')]] })
  await reopen()
  const again = store.table('a.1')
  expect(again.info.version).toBe(1)
  expect(`${again.get(bytes(''))}`).toBe('empty key')
  expect([again.getState('secret'), again.getState('other')]).toEqual([bytes('2'), undefined])
  expect((await stat(join(again.location, 'data.mdb'))).mode & 0o077).toBe(0)
})

test('a batch with one bad row changes nothing', async () => {
  const table = await create('t', ['k'.repeat(LONGEST_KEY), 'longest'])
  const tooLong = rows(['a', '1'], ['k'.repeat(LONGEST_KEY + 1), '2'])
  await expect(table.write({ rows: tooLong })).rejects.toMatchObject({ code: 'KEY_TOO_LONG' })
  const cut = rows(['a', '1'], ['b', '2']).subarray(0, -1)
  await expect(table.write({ rows: cut })).rejects.toMatchObject({ code: 'BAD_ROWS' })
  expect(table.get(bytes('a'))).toBeUndefined()
  expect(table.info).toMatchObject({ version: 1, rows: 1 })
})

test('a restart deletes staged tables and superseded generations', async () => {
  await create('t', ['a', '1'])
  await stage(['b', '2'])
  await mkdir(join(folder, 'tables', 't.0'))
  await reopen()
  expect(await readdir(join(folder, 'staging'))).toEqual([])
  expect(await readdir(join(folder, 'tables'))).toEqual(['t.1'])
})

test('a folder that is owned, newer, damaged or foreign is refused', async () => {
  await expect(openStore(folder)).rejects.toMatchObject({ code: 'DATA_FOLDER_IN_USE' })
  const other = join(folder, 'other')
  await mkdir(join(other, 'staging', 'precious'), { recursive: true })
  await expect(openStore(other)).rejects.toMatchObject({ code: 'BAD_DATA_FOLDER' })
  await writeFile(join(other, 'blindkv.json'), '{"format":3}')
  await expect(openStore(other)).rejects.toMatchObject({ code: 'DATA_FOLDER_TOO_NEW' })
  await writeFile(join(other, 'blindkv.json'), '{"form')
  await expect(openStore(other)).rejects.toMatchObject({ code: 'BAD_DATA_FOLDER' })
  expect(await readdir(join(other, 'staging'))).toEqual(['precious'])
})

test.each(['', '..', '../x', 'a/b', '-x', 'x'.repeat(65)])('%j is no table name', async (name) => {
  await expect(create(name)).rejects.toMatchObject({ code: 'BAD_TABLE_NAME' })
})

test('a stream of rows, cut anywhere, regroups into whole rows', async () => {
  const whole = rows(['a', 'x'.repeat(2 ** 20)], ['b'], ['', ''], ['c', 'y'.repeat(2 ** 19)])
  const regroup = async (stream: Uint8Array, size: number) => {
    async function* pieces() {
      for (let at = 0; at < stream.length; at += size) yield stream.subarray(at, at + size)
    }
    const found = []
    for await (const chunk of wholeChunks(pieces())) found.push(...decodeRows(chunk))
    return encodeRows(found)
  }
  for (const size of [1000, 2 ** 20, 2 ** 20 + 12, 2 ** 22]) {
    expect(Buffer.compare(await regroup(whole, size), whole)).toBe(0)
  }
  await expect(regroup(whole.subarray(0, -1), 1000)).rejects.toMatchObject({ code: 'BAD_ROWS' })
})

test('rows that were spilled are kept, and still guard their keys', async () => {
  const location = store.stage()
  const writer = createTableWriter(location, SETTINGS)
  const value = Buffer.alloc(2 ** 20)
  for (let key = 10; key < 50; key += 1) {
    writer.add(bytes(`${key}`), value)
    await writer.spill()
  }
  expect((await stat(join(location, 'data.mdb'))).size).toBeGreaterThan(32 * value.length)
  expect([writer.add(bytes('10'), bytes('other')), writer.add(bytes('0'), value)]).toEqual([
    'conflict',
    'added',
  ])
  await writer.finish()
  expect((await withSnapshot(location, contents)).size).toBe(41)
})
