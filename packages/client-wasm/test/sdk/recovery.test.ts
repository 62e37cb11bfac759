import { setTimeout as sleep } from 'node:timers/promises'
import { maxKeysPerLookup, PROTOCOL_NUMBER } from '@blindkv/shared'
import { expect, onTestFinished, test } from 'vitest'
import { connect } from '../../src/node.ts'
import { coded, FRUIT, refusal, rowsOf, useServer, watchedClient } from './harness.ts'

const server = useServer()
const stale = () => refusal(409, 'STALE_MANIFEST')
const withLayout = (layout) => async (pass) => {
  const manifest = await (await pass()).json()
  return Response.json({ ...manifest, parts: { rows: { ...manifest.parts.rows, ...layout } } })
}
/** Each request's kind, with the hold that it asked for. */
const described = (requests) => requests.map(({ kind, url }) => kind + new URL(url).search)

test("a replaced table's key limit is not kept", async () => {
  const wide = server.app.blindkv.table('wide')
  await wide.replace(rowsOf({ apple: new Uint8Array(2 ** 20) }))
  const { parts } = await (await fetch(`${server.url}/v1/tables/wide`)).json()
  const keys = Array(maxKeysPerLookup(parts.rows) + 1).fill('apple')
  const table = (await watchedClient(server.url)).client.table('wide')
  await expect(table.getMany(keys)).rejects.toMatchObject(coded('TOO_MANY_KEYS'))
  await wide.replace(rowsOf(FRUIT))
  expect(await table.getMany(keys)).toEqual(keys.map(() => new TextEncoder().encode('red')))
})

test('a refusal does not rest on a manifest that was asked for before the call', async () => {
  const { fruit, tamper, traffic } = await watchedClient(server.url)
  const deep = { longestValue: 0, rows: 1, columns: 1, depth: 1024, plainBits: 16 }
  tamper('manifest', withLayout({ grids: [deep] }))
  const [, values] = await Promise.all([fruit.prepare(), fruit.getMany(Array(5).fill('kiwi'))])
  expect(values).toEqual(Array(5).fill(undefined))
  expect(traffic().sort()).toEqual(['keys', 'lookup', 'manifest', 'manifest'])
})

test('a preset that the server no longer has is not kept', async () => {
  const { fruit, tamper } = await watchedClient(server.url)
  const layout = { engine: 'equality', preset: 'equality-simd', planes: 1, columns: 1 }
  tamper('manifest', withLayout(layout))
  tamper('keys', () => refusal(400, 'BAD_EVALUATION_KEYS'), 2)
  await expect(fruit.prepare()).rejects.toMatchObject(coded('BAD_EVALUATION_KEYS'))
  expect(await fruit.getText('apple')).toBe('red')
})

test('a grant is refused only while the table has no grants', async () => {
  const admin = server.app.blindkv.table('changing')
  await admin.replace(rowsOf(FRUIT), { access: 'public' })
  const table = (await watchedClient(server.url)).client.table('changing')
  await expect(table.get('apple', { grant: 'any' })).rejects.toMatchObject(
    coded('WRONG_ACCESS_MODE'),
  )
  await admin.replace(rowsOf(FRUIT), { access: 'grants' })
  const [grant] = (await admin.grant({ keys: ['apple'] })).grants
  expect(await table.getText('apple', { grant })).toBe('red')
})

test('from the second stale manifest on, ever longer holds are asked for', async () => {
  const { fruit, tamper, requests } = await watchedClient(server.url)
  await fruit.prepare()
  requests.length = 0
  tamper('lookup', stale, 8)
  expect(await fruit.getText('apple')).toBe('red')
  expect(described(requests).filter((kind) => kind !== 'lookup')).toEqual([
    'manifest',
    ...[2, 4, 8, 8, 8, 8, 8].map((seconds) => `manifest?hold=${seconds}`),
  ])
})

test('keys that are due are uploaded before a hold, not during it', async () => {
  const { fruit, tamper, requests } = await watchedClient(server.url, { rotation: { lookups: 1 } })
  tamper('lookup', stale, 2)
  expect(await fruit.getText('apple')).toBe('red')
  expect(described(requests).slice(-3)).toEqual(['keys', 'manifest?hold=2', 'lookup'])
})

test('a call that needs a hold does not settle for the plain fetch of another', async () => {
  const { fruit, tamper, requests } = await watchedClient(server.url)
  let other: Promise<unknown>
  tamper('lookup', stale)
  tamper('lookup', async () => {
    tamper('lookup', stale)
    other = fruit.getText('banana')
    await other
    return stale()
  })
  expect([await fruit.getText('apple'), await other]).toEqual(['red', 'yellow'])
  expect(described(requests).slice(-2)).toEqual(['manifest?hold=2', 'lookup'])
})

test('under a flood of grants, a distant holder reads until the revocation returns', async () => {
  const admin = server.app.blindkv.table('busy')
  await admin.replace(rowsOf(FRUIT), { access: 'grants' })
  const [grant] = (await admin.grant({ keys: ['apple'] })).grants
  let isFlooding = true
  let granted = 0
  const flood = (async () => {
    for (; isFlooding; granted++) await admin.grant({ keys: ['banana'] })
  })()
  const distant = await connect(server.url, {
    fetch: async (url, init) => {
      // The first upload outlasts the first hold.
      await sleep(url.includes('/keys/') ? 2500 : 150)
      return fetch(url, init).finally(() => sleep(150))
    },
  })
  onTestFinished(async () => {
    isFlooding = false
    await Promise.all([flood, distant.close()])
  })
  const read = () => distant.table('busy').getText('apple', { grant })
  for (let round = 0; round < 2; round++) {
    const staggered = [0, 100, 400, 700].map((delay) => sleep(delay).then(read))
    expect(await Promise.all(staggered)).toEqual(Array(4).fill('red'))
  }
  expect(granted).toBeGreaterThan(10)
  await admin.revoke({ keys: ['apple'] })
  await expect(read()).rejects.toMatchObject(coded('ACCESS_DENIED'))
})

test.each([
  [1, 'upgrade the server'],
  [`${PROTOCOL_NUMBER + 1}, and so on`, 'upgrade the SDK'],
])('a server of protocol %s makes the SDK say "%s"', async (protocol, advice) => {
  const { fruit, tamper } = await watchedClient(server.url)
  tamper('manifest', () => Response.json({ protocol }))
  await expect(fruit.get('apple')).rejects.toMatchObject({
    ...coded('PROTOCOL_MISMATCH'),
    message: expect.stringContaining(advice),
  })
})
