import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import {
  adminOf,
  numberedRows,
  type Recording,
  recordingClient,
  refusal,
  startServer,
  type TestServer,
  textsOf,
  whileDoing,
} from '../support/index.ts'

const coded = (code: string) => expect.objectContaining({ code })
const DENIED = coded('ACCESS_DENIED')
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

async function tableOf(name: string, rows = numberedRows(5), options = {}) {
  const table = server.table(name)
  await table.replace(rows, { access: 'grants', ...options })
  return {
    table,
    reader: client.table(name),
    grantFor: async (key: string) => (await table.grant({ keys: [key] })).grants[0],
  }
}

describe.each(['bucket', 'equality'] as const)('%s', (engine) => {
  test('awkward values come back exactly, and a granted key with no row is absent', async () => {
    const longest = new Uint8Array(engine === 'bucket' ? 2 ** 20 : 2 ** 16).fill(1)
    const values = [Uint8Array.of(), new Uint8Array(9), Uint8Array.of(0, 1, 0), longest]
    const rows = values.map((value, index) => ({ key: `Zürich ${index}`, value }))
    const { table, reader } = await tableOf(engine, rows, { engine, ignoreCase: true })
    const keys = [...rows.map(({ key }) => key), 'missing']
    const { grants } = await table.grant({ keys: keys.map((key) => key.toUpperCase()) })
    const found = await reader.getMany(keys, { grant: grants })
    const hex = (value?: Uint8Array) => value && Buffer.from(value).toString('hex')
    expect(found.map(hex)).toEqual([...values, undefined].map(hex))
  })

  test('live, dead, wrong and missing grants send the same traffic', async () => {
    const { table, reader, grantFor } = await tableOf(`traffic-${engine}`, undefined, { engine })
    const dead = await grantFor('key 1')
    await table.revoke({ keys: ['key 1'] })
    const [live, wrong] = (await table.grant({ keys: ['key 1', 'key 2'] })).grants
    await reader.prepare()
    const outcomes: unknown[] = []
    const shapes = []
    for (const grant of [live, dead, wrong, undefined]) {
      const exchanges = await wire.during(async () =>
        outcomes.push(await reader.getText('key 1', { grant }).catch((error) => error)),
      )
      shapes.push(exchanges.map((each) => [each.path, each.sent.length, each.received.length]))
    }
    expect(outcomes).toEqual(['value 1', DENIED, DENIED, DENIED])
    expect(shapes[0]).toHaveLength(1)
    expect(shapes).toEqual(shapes.map(() => shapes[0]))
  })
})

test('writes become visible at the start of an epoch, and a replacement keeps grants', async () => {
  const { table, reader } = await tableOf('writes')
  const keys = ['key 0', 'key 1', 'new']
  const { grants: grant } = await table.grant({ keys })
  const read = async () => textsOf(await reader.getMany(keys, { grant }))
  const long = 'x'.repeat(5000)
  await table.batch([
    { key: 'key 0', value: long },
    { key: 'key 1', delete: true },
    { key: 'new', value: 'here' },
  ])
  expect(await read()).toEqual(['value 0', 'value 1', undefined])
  await table.startEpoch()
  expect(await read()).toEqual([long, undefined, 'here'])
  expect(await table.replace(numberedRows(1, () => 'replaced'))).toMatchObject({ access: 'grants' })
  expect(await read()).toEqual(['replaced', undefined, undefined])
})

test('a group grant opens what the group holds now', async () => {
  const { table, reader, grantFor } = await tableOf('groups')
  await table.setGroup('gold', ['key 0', 'key 1', 'missing'])
  const [grant] = (await table.grant({ groups: ['gold'] })).grants
  const own = await grantFor('key 1')
  const found = await reader.getMany(['key 0', 'key 1', 'missing'], { grant })
  expect(textsOf(found)).toEqual(['value 0', 'value 1', undefined])
  await expect(reader.getMany(['key 0', 'key 2', 'nowhere'], { grant })).rejects.toThrow(
    '2, 3 of 3',
  )

  await table.editGroup('gold', { add: ['key 2'], remove: ['key 0'] })
  expect(await reader.getText('key 2', { grant })).toBe('value 2')
  await expect(reader.get('key 0', { grant })).rejects.toEqual(DENIED)
  expect(await table.groups()).toEqual([{ name: 'gold', keys: 3 }])
  await expect(table.revoke({ keys: ['key 2'] })).rejects.toEqual(coded('NOT_GRANTED'))
  await grantFor('key 3')
  const revoked = await table.revoke({ keys: ['key 2', 'key 3'] })
  expect(revoked).toMatchObject({ notGranted: ['key 2'], openGroups: ['gold'] })

  await table.revoke({ groups: ['gold'] })
  await expect(reader.get('key 1', { grant })).rejects.toEqual(DENIED)
  expect(await reader.getText('key 1', { grant: own })).toBe('value 1')
})

test('an empty table says absent to a holder, and denied to others', async () => {
  const { reader, grantFor } = await tableOf('empty', [])
  expect(await reader.get('', { grant: await grantFor('') })).toBeUndefined()
  await expect(reader.get('')).rejects.toEqual(DENIED)
})

test('a large group of keys that have no rows still fits', async () => {
  const { table, reader } = await tableOf('sparse', numberedRows(20_000))
  const keys = numberedRows(20_000).map(({ key }) => `other ${key}`)
  await table.setGroup('gold', keys)
  const [grant] = (await table.grant({ groups: ['gold'] })).grants
  expect(await reader.get(keys[7], { grant })).toBeUndefined()
})

test('grants asked for together share an epoch, and a bad one fails alone', async () => {
  const { table, reader } = await tableOf('together')
  const { epoch } = await table.startEpoch()
  const [bad, ...good] = await Promise.all([
    table.grant({ groups: ['none'] }).catch((error) => error),
    ...numberedRows(5).map(({ key }) => table.grant({ keys: [key] })),
  ])
  expect(bad).toEqual(coded('UNKNOWN_GROUP'))
  expect(good.map((granted) => granted.epoch)).toEqual(good.map(() => epoch + 1))
  expect(await reader.getText('key 4', { grant: good[4].grants[0] })).toBe('value 4')
})

test('lookups go on while epochs start', async () => {
  const { table, reader, grantFor } = await tableOf('busy', numberedRows(50_000))
  const grant = await grantFor('key 9')
  const epochs = table.startEpoch().then(table.startEpoch).then(table.startEpoch)
  await whileDoing(epochs, async () => {
    expect(await reader.getText('key 9', { grant })).toBe('value 9')
  })
})

test('a timer starts epochs, whether or not anything was written', async () => {
  const timed = await startServer({ epochSeconds: 1 })
  await timed.table('t').replace(numberedRows(1), { access: 'grants' })
  const epoch = async () => (await (await fetch(`${timed.url}/v1/tables/t`)).json()).access.epoch
  await vi.waitUntil(async () => (await epoch()) >= 3, { timeout: 60_000, interval: 200 })
  await timed.close()
})

test('denied, damaged, mistyped and downgraded are different errors', async () => {
  const { table, reader, grantFor } = await tableOf('errors')
  const grant = await grantFor('key 1')
  const failure = (options: object) => reader.get('key 1', options).catch((error) => error.code)
  expect(await failure({ grant: grant.slice(0, -9) })).toBe('BAD_GRANT')
  expect(await failure({ grant: [grant, grant] })).toBe('BAD_GRANT')
  wire.damage = (reply) => reply.fill(0, 100, 2000)
  expect([await failure({ grant }), await failure({})]).toEqual(['BAD_REPLY', 'BAD_REPLY'])
  wire.damage = undefined

  await table.replace(numberedRows(2), { access: 'public' })
  expect(await failure({ grant })).toBe('WRONG_ACCESS_MODE')
  await expect(grantFor('key 1')).rejects.toEqual(coded('WRONG_ACCESS_MODE'))
  await table.replace(numberedRows(2), { access: 'grants' })
  const renewed = await grantFor('key 1')
  expect(await failure({ grant })).toBe('ACCESS_DENIED')
  expect(await reader.getText('key 1', { grant: renewed })).toBe('value 1')
})

test('the routes need the admin token, and refuse bad requests by name', async () => {
  await tableOf('routes')
  const { send } = adminOf(server.url, 'routes')
  const tooMany = JSON.stringify({ keys: Array(10_001).fill('k') })
  for (const body of ['', '{', 'null', '{}', '{"keys":"a"}', '{"key":["a"]}', tooMany]) {
    expect(await refusal(send('POST', '/grants', body))).toEqual([400, 'BAD_REQUEST'])
  }
  expect(await refusal(send('POST', '/grants', '{"keys":["\\ud800"]}'))).toEqual([400, 'BAD_KEY'])
  expect(await refusal(send('PUT', '/groups/a b', '{"keys":[]}'))).toEqual([400, 'BAD_REQUEST'])
  expect(await refusal(send('PUT', '/groups/a', 'null'))).toEqual([400, 'BAD_REQUEST'])
  expect(await refusal(send('DELETE', '/groups/a'))).toEqual([404, 'UNKNOWN_GROUP'])
  expect(await refusal(adminOf(server.url, 'none').send('POST', '/epochs'))).toEqual([
    404,
    'UNKNOWN_TABLE',
  ])
  for (const path of ['grants', 'revocations', 'epochs', 'groups/a']) {
    const response = fetch(`${server.url}/v1/tables/routes/${path}`, { method: 'POST' })
    expect(await refusal(response)).toEqual([401, 'UNAUTHORIZED'])
  }
})
