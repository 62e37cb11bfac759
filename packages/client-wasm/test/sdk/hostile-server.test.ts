import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { coded, FRUIT, refusal, rowsOf, useServer, watchedClient } from './harness.ts'

const server = useServer()

const edited = (edit: (bytes: Uint8Array) => Uint8Array) => async (pass) =>
  new Response(edit(new Uint8Array(await (await pass()).arrayBuffer())))

describe.each([
  ['a present key', 'apple', 'red'],
  ['an absent key', 'kiwi', undefined],
])('with %s', (_, key, value) => {
  test('a new layout costs one manifest and one more lookup', async () => {
    const { fruit, traffic } = await watchedClient(server.url)
    await fruit.prepare()
    traffic()
    await server.app.blindkv.table('fruit').replace(rowsOf(FRUIT))
    expect(await fruit.getText(key)).toBe(value)
    expect(traffic()).toEqual(['lookup', 'manifest', 'lookup'])
  })

  test('keys that the server has lost cost one upload and one more lookup', async () => {
    const keyStore = new Map()
    const { fruit, traffic } = await watchedClient(server.url, { keyStore })
    await fruit.prepare()
    traffic()
    const [[name, record]] = keyStore
    keyStore.set(name, JSON.stringify({ ...JSON.parse(record), keyId: '0'.repeat(64) }))
    expect(await fruit.getText(key)).toBe(value)
    expect(traffic()).toEqual(['lookup', 'keys', 'lookup'])
  })

  test('any damage to a reply throws, and changes nothing that the server sees', async () => {
    const { fruit, tamper, requests } = await watchedClient(server.url)
    await fruit.get(key)
    const header = requests.splice(0)[2].body.subarray(0, 48)
    const damage = fc.oneof(
      fc.tuple(fc.nat(), fc.integer({ min: 1, max: 255 })).map(([at, mask]) => (bytes) => {
        bytes[at % bytes.length] ^= mask
        return bytes
      }),
      fc.nat().map((length) => (bytes) => bytes.subarray(0, length % bytes.length)),
      fc.constant((bytes) => bytes.fill(0)),
    )
    const property = fc.property(damage, async (edit) => {
      tamper('lookup', edited(edit))
      await expect(fruit.get(key)).rejects.toMatchObject(coded('BAD_REPLY'))
      expect(await fruit.getText(key)).toBe(value)
      const seen = requests.splice(0).map(({ body, init }) => ({
        header: body.subarray(0, 48),
        aborted: init.signal.aborted,
      }))
      expect(seen).toEqual(Array(2).fill({ header, aborted: false }))
    })
    await fc.assert(property, { seed: 1, numRuns: 15 })
  })
})

test.each([
  ['STALE_MANIFEST', 409, 9],
  ['UNKNOWN_EVALUATION_KEYS', 410, 3],
])('a server that always answers %s is given up on', async (code, status, lookups) => {
  const { fruit, tamper, traffic } = await watchedClient(server.url)
  tamper('lookup', () => refusal(status, code), 100)
  await expect(fruit.get('apple')).rejects.toMatchObject(coded(code))
  expect(traffic().filter((kind) => kind === 'lookup')).toHaveLength(lookups)
})

test('an endless response is cut off at each step, and the next lookup works', async () => {
  const { fruit, tamper } = await watchedClient(server.url)
  for (const [kind, status, code] of [
    ['manifest', 200, 'BAD_REPLY'],
    ['keys', 200, 'BAD_REPLY'],
    ['lookup', 200, 'BAD_REPLY'],
    ['lookup', 500, 'UNEXPECTED_RESPONSE'],
  ] as const) {
    const endless = new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(999)) })
    tamper(kind, () => new Response(endless, { status }))
    await expect(fruit.get('apple')).rejects.toMatchObject(coded(code))
  }
  expect(await fruit.getText('apple')).toBe('red')
})

test('nonsense in place of a manifest or a receipt is refused', async () => {
  const { fruit, tamper } = await watchedClient(server.url)
  const withPreset = async (pass) => {
    const manifest = await (await pass()).json()
    return Response.json({
      ...manifest,
      parts: { rows: { ...manifest.parts.rows, preset: 'weak' } },
    })
  }
  const page = () => new Response('<p>Hello', { headers: { 'content-type': 'text/html' } })
  for (const [kind, answer, code] of [
    ['manifest', withPreset, 'BAD_MANIFEST'],
    ['manifest', () => new Response('{'), 'BAD_MANIFEST'],
    ['manifest', page, 'UNEXPECTED_RESPONSE'],
    ['manifest', () => refusal(400, 'ABORTED'), 'UNEXPECTED_RESPONSE'],
    ['keys', () => Response.json({ keyId: 'short' }), 'UNEXPECTED_RESPONSE'],
  ] as const) {
    tamper(kind, answer)
    await expect(fruit.get('apple')).rejects.toMatchObject(coded(code))
  }
  expect(await fruit.getText('apple')).toBe('red')
})
