import { expect, test, vi } from 'vitest'
import { decodeRows, encodeRows } from '../../../server/src/rows/chunk.ts'
import { lookUpIn } from '../../src/table.ts'
import { coded, rowsOf, useServer, watchedClient } from './harness.ts'

// One kind is swapped for a kind with a second part, whose name needs escaping in a URL.
vi.mock('../../../server/src/kinds/credentials/index.ts', () => ({
  credentials: {
    async derive(stored) {
      const chunks = []
      for await (const chunk of stored) {
        const rows = [...decodeRows(chunk)]
        chunks.push(encodeRows(rows.map(({ key, value }) => ({ key: value, value: key }))))
      }
      return { parts: { 'value&key': { engine: 'bucket', chunks } } }
    },
  },
}))

const server = useServer()
const fill = (kind) =>
  server.app.blindkv.table('list').replace(rowsOf({ apple: 'Red' }), { kind, ignoreCase: true })

async function read(table, part, ...keys) {
  const keysFor = async () => keys.map((key) => Buffer.from(key))
  const values = await lookUpIn(table, { part, keysFor })
  return values.map((value) => value && Buffer.from(value).toString())
}

test('a lookup asks the part that it names, by the very bytes of its keys', async () => {
  await fill('credentials')
  const { client, requests } = await watchedClient(server.url)
  const list = client.table('list')
  expect(await read(list, 'value&key', 'Red', 'red')).toEqual(['apple', undefined])
  expect(await list.getText('APPLE')).toBe('Red')
  const lookups = requests.filter(({ kind }) => kind === 'lookup')
  expect(lookups.map(({ url }) => new URL(url).search)).toEqual(['?part=value%26key', ''])
})

test('a part that the manifest lacks is refused without a query, until the table has it', async () => {
  await fill('values')
  const { client, traffic } = await watchedClient(server.url)
  const list = client.table('list')
  for (const part of ['value&key', 'constructor']) {
    await expect(read(list, part, 'Red')).rejects.toMatchObject({
      ...coded('WRONG_KIND'),
      message: `this table of values has no part "${part}", only rows`,
    })
  }
  expect(traffic()).toEqual(['manifest', 'manifest'])
  await fill('credentials')
  expect(await read(list, 'value&key', 'Red')).toEqual(['apple'])
})
