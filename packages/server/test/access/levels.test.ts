// Pirac's three levels, against a client that keeps every raw reply.
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { numberedRows, startServer, type TestServer } from '../support/index.ts'
import { eavesdropper } from './eavesdropper.ts'

const NOTHING = { found: false, value: undefined }
let server: TestServer

beforeAll(async () => {
  server = await startServer({ epochSeconds: 0 })
})
afterAll(() => server.close())

describe.each([
  { engine: 'bucket', preset: 'bucket' },
  { engine: 'equality', preset: 'equality-simd' },
] as const)('$engine', ({ engine, preset }) => {
  const LONGER = 'a changed value, and a good deal longer than the first'
  const tokens: Record<string, string> = {}
  const kept = []
  let unaimed: { sealed?: Uint8Array }

  beforeAll(async () => {
    const table = server.table(engine)
    const grant = async (key: string) => (await table.grant({ keys: [key] })).grants[0]
    await table.replace(numberedRows(20), { engine, access: 'grants' })
    await table.setGroup('others', ['key 2', 'key 3'])
    const first = await table.grant({ keys: ['key 1', 'key 2'], groups: ['others'] })
    ;[tokens.old, tokens.otherRow, tokens.otherGroup] = first.grants
    const spy = await eavesdropper(server.url, engine, preset)

    unaimed = await spy.ask(Buffer.from('key 1'))
    kept.push(await spy.record('key 1', tokens.old))
    await table.startEpoch()
    kept.push(await spy.record('key 1', tokens.old))
    await table.put('key 1', LONGER)
    tokens.late = await grant('key 1')
    kept.push(await spy.record('key 1', tokens.old))
    await table.revoke({ keys: ['key 1'] })
    tokens.renewed = await grant('key 1')
    kept.push(await spy.record('key 1', tokens.renewed))
    return spy.close
  })

  const yields = (...held: string[]) => kept.map((reply) => reply.yields(held))
  const opens = (value: string) => ({ found: true, value })

  test('static: neither the key nor grants for other rows give anything', () => {
    expect(unaimed.sealed).toBeUndefined()
    expect(yields(tokens.otherRow, tokens.otherGroup)).toEqual(kept.map(() => NOTHING))
  })

  test('dynamic: an epoch in which the row changed looks like one in which it did not', () => {
    const distinct = (part: (reply) => unknown) =>
      new Set(kept.map((reply) => JSON.stringify(part(reply)))).size
    expect(distinct(({ sealed }) => sealed.length)).toBe(1)
    expect(distinct(({ layout }) => ({ ...layout, salt: '' }))).toBe(1)
    expect(distinct(({ layout }) => layout.salt)).toBe(kept.length)
    expect(distinct(({ locator }) => locator)).toBe(kept.length)
    expect(distinct(({ sealed }) => sealed.subarray(0, 12))).toBe(kept.length)
    expect(distinct(({ sealed }) => sealed.subarray(12, 19))).toBe(kept.length)
  })

  test('forward-secret: a new grant opens no earlier reply, even with older grants at hand', () => {
    const late = yields(tokens.otherRow, tokens.otherGroup, tokens.late)
    expect(late).toEqual([NOTHING, NOTHING, opens(LONGER), NOTHING])
    expect(yields(tokens.renewed)).toEqual([NOTHING, NOTHING, NOTHING, opens(LONGER)])
  })

  test('a holder follows the epochs until it is revoked', () => {
    expect(yields(tokens.old)).toEqual([opens('value 1'), opens('value 1'), opens(LONGER), NOTHING])
  })
})

test('known-keys: a right guess finds nothing without the server, unlike in a public table', async () => {
  await server.table('known').replace(numberedRows(1), { access: 'known-keys' })
  await server.table('open').replace(numberedRows(1))
  const found = []
  for (const table of ['open', 'known']) {
    const spy = await eavesdropper(server.url, table, 'bucket')
    found.push((await spy.ask(Buffer.from('key 0'))).sealed !== undefined)
    spy.close()
  }
  expect(found).toEqual([true, false])
})
