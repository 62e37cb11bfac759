import { createHash } from 'node:crypto'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { run } from '../cli/support.ts'
import {
  numberedRows,
  type Recording,
  recordingClient,
  removeFolder,
  startServer,
  type TestServer,
  temporaryFolder,
} from '../support/index.ts'

const coded = (code: string) => expect.objectContaining({ code })
const IBM = [{ key: 'IBM', value: '1' }]
let server: TestServer
let client: Recording['client']

beforeAll(async () => {
  server = await startServer({ epochSeconds: 0 })
  ;({ client } = await recordingClient(server.url))
})

afterAll(async () => {
  await client.close()
  await server.close()
})

test('a replacement keeps every setting that it does not name', async () => {
  const table = server.table('kept')
  const settings = { engine: 'equality', ignoreCase: true, access: 'known-keys' } as const
  await table.replace(IBM, settings)
  expect(await table.replace(IBM)).toMatchObject(settings)
  const named = { engine: 'bucket', ignoreCase: false } as const
  expect(await table.replace(IBM, named)).toMatchObject({ ...settings, ...named })
})

test('so does an import, into a folder or through a server', async () => {
  const data = await temporaryFolder()
  onTestFinished(() => removeFolder(data))
  for (const target of [`--data=${data}`, `--url=${server.url}`]) {
    for (const flags of [['--ignore-case', '--engine', 'equality'], []]) {
      await run(['import', 'daily', '-', '--format', 'csv', target, ...flags], 'key,value\nIBM,1\n')
    }
    expect(JSON.parse((await run(['tables', '--json', target])).stdout)).toContainEqual(
      expect.objectContaining({ name: 'daily', engine: 'equality', ignoreCase: true }),
    )
  }
})

test('a change of the case rule ends grants, and changing it back revives none', async () => {
  const table = server.table('cased')
  await table.replace(IBM, { access: 'grants' })
  const [grant] = (await table.grant({ keys: ['IBM'] })).grants
  await table.replace(IBM)
  expect(await client.table('cased').getText('IBM', { grant })).toBe('1')
  await table.replace(IBM, { ignoreCase: true })
  await expect(table.revoke({ keys: ['IBM'] })).rejects.toEqual(coded('NOT_GRANTED'))
  await table.replace(IBM, { ignoreCase: false })
  await expect(client.table('cased').get('IBM', { grant })).rejects.toEqual(coded('ACCESS_DENIED'))
})

test('a password table takes only what a password check can find', async () => {
  const key = createHash('sha1').update('hunter2').digest('hex')
  const table = server.table('passwords')
  await table.replace([{ key: key.toUpperCase(), value: '7' }], {
    kind: { name: 'passwords', hash: 'sha1' },
  })
  for (const row of [
    { key: 'hunter2', value: '' },
    { key, value: '7' },
    { key: key.toUpperCase(), value: '{"count":7}' },
  ]) {
    await expect(table.replace([row])).rejects.toEqual(coded('BAD_ROWS'))
    await expect(table.put(row.key, row.value)).rejects.toEqual(coded('BAD_ROWS'))
  }
  expect(await table.replace(IBM, { kind: { name: 'values' } })).toMatchObject({
    kind: { name: 'values' },
  })
})

/** A server with little memory, and a way to start it again. */
async function tightServer(mebibytes: number) {
  const options = { data: await temporaryFolder(), tableMemoryBytes: mebibytes * 2 ** 20 }
  const tight = { server: await startServer(options), restart }
  async function restart() {
    await tight.server.close()
    tight.server = await startServer(options)
  }
  onTestFinished(() => tight.server.close().then(() => removeFolder(options.data)))
  return tight
}

const wideRows = (count: number) => numberedRows(count, () => 'x'.repeat(256))

test('a server starts again with all that it accepted, in whatever order', async () => {
  const { memoryBytes } = await server.table('probe').replace(wideRows(40_000))
  const tight = await tightServer(Math.ceil((1.3 * memoryBytes) / 2 ** 20))
  await tight.server.table('z').replace(wideRows(40_000))
  const accepted = ['z']
  const fill = async () => {
    for (const name of 'abcdefghijklmnopqrstuvwxy') {
      await tight.server.table(name).replace(wideRows(2000))
      accepted.push(name)
    }
  }
  await expect(fill()).rejects.toEqual(coded('TABLE_TOO_LARGE'))
  expect(accepted.length).toBeGreaterThan(2)
  await tight.restart()
  expect((await tight.server.app.blindkv.tables()).map(({ name }) => name)).toEqual(accepted.sort())
})

test("other tables cannot take the memory that a revocation's epoch needs", async () => {
  const tight = await tightServer(64)
  const secret = tight.server.table('secret')
  await secret.replace(wideRows(8000), { access: 'grants' })
  await secret.grant({ keys: ['key 1'] })
  const fill = async () => {
    for (let index = 0; index < 100; index += 1) {
      await tight.server.table(`filler-${index}`).replace(wideRows(4000))
    }
  }
  await expect(fill()).rejects.toEqual(coded('TABLE_TOO_LARGE'))
  expect(await secret.revoke({ keys: ['key 1'] })).toMatchObject({ notGranted: [] })
  await tight.restart()
})
