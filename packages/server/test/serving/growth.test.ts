import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import {
  numberedRows,
  type Recording,
  recordingClient,
  startServer,
  type TestServer,
  textsOf,
} from '../support/index.ts'

/** The rows in one partition of the equality engine. */
const PARTITION = 32_768
let server: TestServer
let client: Recording['client']

beforeAll(async () => {
  server = await startServer()
  ;({ client } = await recordingClient(server.url))
})

afterAll(async () => {
  await client.close()
  await server.close()
})

test('an equality table grows by one row past a full partition', async () => {
  const table = server.table('full')
  await table.replace(
    numberedRows(PARTITION, () => 'v'),
    { engine: 'equality' },
  )
  await table.put('one more', 'v')
  expect(await client.table('full').getText('one more')).toBe('v')
})

describe.each(['bucket', 'equality'] as const)('%s', (engine) => {
  test('a batch many times the size of its table is applied in order', async () => {
    const table = server.table(engine)
    const long = 'x'.repeat(3000)
    await table.replace(
      [
        { key: 'gone', value: 'v' },
        { key: 'shrinks', value: long },
      ],
      { engine },
    )
    await table.batch([
      { key: 'key 7', value: long },
      { key: 'gone', delete: true },
      { key: 'shrinks', value: 'short' },
      ...numberedRows(2 * PARTITION + 1),
      { key: 'key 8', value: long },
    ])
    const found = await client.table(engine).getMany(['gone', 'shrinks', 'key 7', 'key 8'])
    expect(textsOf(found)).toEqual([undefined, 'short', 'value 7', long])
  })
})
