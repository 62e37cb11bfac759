import { buffer } from 'node:stream/consumers'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { encodeFrames, FRAME } from '../../src/backup/frames.ts'
import { readBackup, readOnlyTable, writeBackup } from '../../src/backup/tables.ts'
import { numberedRows, rowBytes } from '../support/index.ts'

const settings = { kind: { name: 'values' }, engine: 'bucket', ignoreCase: false, access: 'public' }
const head = { name: 't', takenAt: '2027-01-01T00:00:00.000Z', settings, state: { mode: 'public' } }
const table = (name: string, ...chunks: Uint8Array[]) => ({ ...head, name, chunks })
const two = await buffer(writeBackup([table('a', rowBytes(numberedRows(2))), table('b')]))

async function* inPieces(bytes: Uint8Array, size = bytes.length) {
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size)
}

/** As `restore` checks a file: without asking for the rows. */
const verdict = (bytes: Uint8Array) =>
  Array.fromAsync(readBackup(inPieces(bytes))).then(
    () => 'sound',
    (error) => error.code,
  )

async function framed(description: unknown, types = [FRAME.tableEnd, FRAME.end]) {
  async function* frames() {
    yield { type: FRAME.description, payload: Buffer.from(JSON.stringify(description)) }
    for (const type of types) yield { type, payload: Buffer.of() }
  }
  return buffer(encodeFrames(frames()))
}

test('tables come back as they were, however the bytes are cut', async () => {
  const rows = fc.array(fc.record({ key: fc.string(), value: fc.uint8Array() })).map(rowBytes)
  const tables = fc.array(fc.array(rows, { maxLength: 3 }), { maxLength: 3 })
  const property = fc.property(tables, fc.integer({ min: 1, max: 99 }), async (all, size) => {
    const bytes = await buffer(writeBackup(all.map((chunks) => table('t', ...chunks))))
    const read = await Array.fromAsync(readBackup(inPieces(bytes, size)), async (copy) => ({
      ...copy,
      chunks: await buffer(copy.chunks),
    }))
    expect(read).toEqual(all.map((chunks) => ({ ...head, chunks: Buffer.concat(chunks) })))
  })
  await fc.assert(property, { seed: 1, numRuns: 50 })
})

test("a row, a kind's settings and secrets may be longer than a frame", async () => {
  const rows = rowBytes([{ key: 'k'.repeat(65_536), value: 'v'.repeat(2 ** 20) }])
  const census = { keys: 0, extraCopies: 0, mostCopies: 0 }
  const described = {
    ...head,
    settings: { ...settings, kind: { name: 'passwords', hash: 'ntlm' }, access: 'grants' },
    state: { mode: 'grants', epoch: 7, widths: [9], rules: 'A'.repeat(3e6), census, groups: [] },
  }
  const { chunks, ...read } = await readOnlyTable(writeBackup([{ ...described, chunks: [rows] }]))
  expect(read).toEqual(described)
  expect((await buffer(chunks)).equals(rows)).toBe(true)
})

test('a cut or a changed bit is found at every byte, and so are bytes after the end', async () => {
  expect(await verdict(two)).toBe('sound')
  for (let position = 0; position < two.length; position += 1) {
    expect(await verdict(two.subarray(0, position)), `cut at ${position}`).toBe('BAD_BACKUP')
    const changed = two.with(position, two[position] ^ (1 << (position % 8)))
    const isVersion = position === 15
    expect(await verdict(changed), `${position}`).toBe(isVersion ? 'BACKUP_TOO_NEW' : 'BAD_BACKUP')
  }
  expect(await verdict(Buffer.concat([two, two]))).toBe('BAD_BACKUP')
})

test('a whole table that is missing from the middle is found', async () => {
  const second = two.indexOf('{"name":"b"') - 5
  expect(await verdict(Buffer.concat([two.subarray(0, 16), two.subarray(second)]))).toBe(
    'BAD_BACKUP',
  )
})

test.each([
  ['sound', head],
  ['BACKUP_TOO_NEW', { ...head, settings: { ...settings, kind: { name: 'maps' } } }],
  ['BACKUP_TOO_NEW', { ...head, settings: { ...settings, kind: { name: 'values', more: 1 } } }],
  ['BACKUP_TOO_NEW', { ...head, settings: { ...settings, more: 1 } }],
  ['BAD_BACKUP', { ...head, settings: { ...settings, access: 'grants' } }],
  ['BAD_TABLE_NAME', { ...head, name: '../t' }],
])('a description is %s (%#)', async (expected, description) => {
  expect(await verdict(await framed(description))).toBe(expected)
})

test('a table needs its end, and a route takes one table', async () => {
  expect(await verdict(await framed(head, [FRAME.rows, FRAME.end]))).toBe('BAD_BACKUP')
  await expect(readOnlyTable(writeBackup([]))).rejects.toThrow('no table')
  await expect(buffer((await readOnlyTable(inPieces(two))).chunks)).rejects.toThrow('several')
})
