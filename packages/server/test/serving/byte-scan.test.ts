// Tables large enough that the planner scans them as bytes.
import { afterAll, beforeAll, expect, test } from 'vitest'
import {
  numberedRows,
  type Recording,
  recordingClient,
  startServer,
  type TestServer,
  textsOf,
  whileDoing,
} from '../support/index.ts'

const textOf = (row: number) => `${row}`.padEnd(1900, '.')
const ROWS = numberedRows(52_000, textOf)
let server: TestServer
let client: Recording['client']
let wire: Recording['wire']

beforeAll(async () => {
  server = await startServer({ epochSeconds: 0 })
  ;({ client, wire } = await recordingClient(server.url))
})

afterAll(async () => {
  await client.close()
  await server.close()
})

async function scanOf(name: string) {
  const { parts } = await (await fetch(`${server.url}/v1/tables/${name}`)).json()
  return parts.rows.grids[0].scan
}

test('a table grows from empty across the change of scan, and no lookup fails', async () => {
  const [table, reader] = [server.table('growing'), client.table('growing')]
  await table.replace([])
  const scans = new Set([await scanOf('growing')])
  let written = 0
  const grow = async () => {
    for (const end of [1, 3000, 19_000, 35_000, 51_000, ROWS.length]) {
      await table.batch(ROWS.slice(written, end))
      written = end
      scans.add(await scanOf('growing'))
    }
  }
  await whileDoing(grow(), async () => {
    const last = written - 1
    expect(await reader.getText(`key ${last}`)).toBe(last < 0 ? undefined : textOf(last))
  })
  expect([...scans]).toEqual(['spectra', 'bytes'])

  await reader.get('key 0')
  const sizes = []
  for (const key of ['key 51999', 'absent']) {
    const exchanges = await wire.during(async () => void (await reader.get(key)))
    sizes.push(exchanges.map(({ sent, received }) => [sent.length, received.length]))
  }
  expect(sizes[0]).toHaveLength(1)
  expect(sizes[1]).toEqual(sizes[0])
})

test('known-keys', async () => {
  await server.table('known').replace(ROWS, { access: 'known-keys' })
  await server.table('known').put('key 1', 'changed')
  expect(await scanOf('known')).toBe('bytes')
  const found = await client.table('known').getMany(['key 0', 'key 1', 'absent'])
  expect(textsOf(found)).toEqual([textOf(0), 'changed', undefined])
})

test('grants', async () => {
  const [table, reader] = [server.table('granted'), client.table('granted')]
  await table.replace(ROWS, { access: 'grants' })
  const { grants: grant } = await table.grant({ keys: ['key 7', 'absent'] })
  expect(await scanOf('granted')).toBe('bytes')
  expect(textsOf(await reader.getMany(['key 7', 'absent'], { grant }))).toEqual([
    textOf(7),
    undefined,
  ])
  await table.revoke({ keys: ['key 7'] })
  await expect(reader.get('key 7', { grant: grant[0] })).rejects.toMatchObject({
    code: 'ACCESS_DENIED',
  })
})
