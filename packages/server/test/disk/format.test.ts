import { createHash } from 'node:crypto'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { open } from 'lmdb'
import { expect, onTestFinished, test } from 'vitest'
import { openStore } from '../../src/disk/store.ts'
import { removeFolder, temporaryFolder } from '../support/server.ts'

// Written from docs/storage.md, with none of the store's code. Every later release must pass it.
test('a format 1 folder opens', async () => {
  const folder = await temporaryFolder()
  onTestFinished(() => removeFolder(folder))
  const longKey = 'k'.repeat(1025)
  const info = {
    engine: 'equality',
    ignoreCase: true,
    access: 'public',
    version: 7,
    rows: 2,
    valueBytes: 6,
  }
  const records = [
    ['\x00', JSON.stringify(info)],
    ['\x01\x00\x00\x00\x03', '2'],
    ['\x02note', 'state'],
    [`\x03${createHash('sha256').update(longKey).digest('latin1')}`, `\0\0\x04\x01${longKey}two`],
    ['\x04short', 'one'],
  ]
  await writeFile(join(folder, 'blindkv.json'), '{"format":1}')
  const options = { noSubdir: false, encoding: 'binary', keyEncoding: 'binary' } as const
  const database = open(join(folder, 'tables', 'old.3'), options)
  for (const [key, value] of records) {
    await database.put(Buffer.from(key, 'latin1'), Buffer.from(value, 'latin1'))
  }
  await database.close()

  const store = await openStore(folder)
  await store.load()
  const table = store.table('old')
  expect(table.info).toEqual({ ...info, kind: { name: 'values' } })
  expect(table.lengths()).toEqual([[3, 2]])
  expect(`${table.get(Buffer.from('short'))} ${table.get(Buffer.from(longKey))}`).toBe('one two')
  expect(`${table.getState('note')}`).toBe('state')
  await store.close()
})
