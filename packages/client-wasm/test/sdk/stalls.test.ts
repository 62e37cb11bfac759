import { buffer } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { Link } from '../../src/http/link.ts'
import { uploadByFetch } from '../../src/http/node-upload.ts'
import { Transport } from '../../src/http/transport.ts'
import { coded, hang, refusal, useServer, watchedClient } from './harness.ts'
import { mock } from './mock.ts'

const server = useServer()
const { signal } = new AbortController()
const timedOut = (cause) => ({ ...coded('TIMEOUT'), message: expect.stringContaining(cause) })

function send(url, patience, request, options = {}) {
  const parts = { link: new Link(patience), upload: uploadByFetch, callers: [] }
  return new Transport(url, options, parts).send({ path: '', maxBytes: 9, signal, ...request })
}

describe('in Node, a long body', () => {
  test('is seen to stall when the server stops reading', async () => {
    const body = new Uint8Array(64 * 2 ** 20)
    let sent = 0
    const request = { body, onSent: (bytes) => (sent = bytes) }
    const sending = send(await mock(() => {}), 500, request)
    await expect(sending).rejects.toMatchObject(timedOut('stalled in the upload'))
    expect(sent).toBeGreaterThan(0)
    expect(sent).toBeLessThan(body.length / 2)
  })

  test('states its length, and follows a redirect whole', async () => {
    const body = Buffer.alloc(300_001, 'some bytes')
    const url = await mock(async (request, response) => {
      const isWhole = body.equals(await buffer(request))
      if (request.url === '/') response.writeHead(308, { location: '/moved' }).end()
      else response.end(isWhole ? request.headers['content-length'] : 'damaged')
    })
    expect(Buffer.from((await send(url, 30_000, { body })).body).toString()).toBe('300001')
  })
})

test('a headers function that never answers is named', async () => {
  const sending = send(server.url, 50, {}, { headers: hang })
  await expect(sending).rejects.toMatchObject(timedOut('the headers function'))
})

test('a key store that never answers is named, and holds nothing afterwards', async () => {
  const keyStore = Object.assign(new Map(), { delete: hang })
  const { client } = await watchedClient(server.url, { keyStore, stallTimeout: 50 })
  await expect(client.forgetKeys()).rejects.toMatchObject(coded('KEY_STORE_FAILED'))
  const { fruit } = await watchedClient(server.url, { keyStore })
  expect(await fruit.getText('apple')).toBe('red')
})

test('the server gets time for each key that it is asked, padding included', async () => {
  const { fruit, tamper } = await watchedClient(server.url)
  await fruit.prepare()
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] })
  onTestFinished(() => vi.useRealTimers())
  tamper('lookup', () => vi.advanceTimersByTimeAsync(3_600_000).then(hang))
  await expect(fruit.getMany(['apple'], { padTo: 50 })).rejects.toMatchObject(timedOut('for 180 s'))
})

test('a wait is counted down each second, for the calls that wait and no other', async () => {
  const { fruit, tamper } = await watchedClient(server.url)
  const [waits, others] = [[], []]
  const into = (list) => ({ onProgress: (event) => event.stage === 'wait' && list.push(event) })
  tamper('keys', () => refusal(503, 'BUSY', { 'retry-after': '0' }))
  await Promise.all([fruit.prepare(), fruit.prepare(into(waits))])
  expect(waits.splice(0)).toMatchObject([{ reason: 'busy' }, { reason: 'busy', fraction: 1 }])
  let other: Promise<unknown>
  tamper('lookup', () => {
    other = fruit.get('banana', into(others))
    return refusal(429, 'RATE_LIMITED', { 'retry-after': '2' })
  })
  expect(await fruit.getText('apple', into(waits))).toBe('red')
  await other
  expect(others).toEqual([])
  expect(waits[0]).toMatchObject({ reason: 'rate-limit', fraction: 0 })
  expect(waits[0].remainingMilliseconds).toBeGreaterThanOrEqual(2000)
  expect(waits.some(({ fraction }) => fraction > 0.4 && fraction < 1)).toBe(true)
  expect(waits.at(-1)).toMatchObject({ fraction: 1, remainingMilliseconds: 0 })
})

/** A client whose upload of keys has begun, and waits to be let through. */
async function heldUp(keyStore) {
  const { client, fruit, tamper } = await watchedClient(server.url, { keyStore })
  const [begun, gate] = [Promise.withResolvers(), Promise.withResolvers()]
  tamper('keys', (pass) => {
    begun.resolve()
    return gate.promise.then(pass)
  })
  const lookup = fruit.getText('apple')
  await begun.promise
  return { client, lookup, letThrough: gate.resolve }
}

test("a stalled upload does not hold up another client, or replace that client's keys", async () => {
  const keyStore = new Map()
  const { lookup, letThrough } = await heldUp(keyStore)
  const reasons = new Set()
  const onProgress = ({ reason }) => reasons.add(reason)
  const { fruit } = await watchedClient(server.url, { keyStore, onProgress })
  expect(await fruit.getText('banana')).toBe('yellow')
  expect(reasons).toContain('other-tab')
  const secret = () => JSON.parse([...keyStore.values()][0]).secret
  const before = secret()
  letThrough()
  expect([await lookup, secret()]).toEqual(['red', before])
})

test.each(['the same client', 'another'])(
  'keys that %s forgets during their upload are never stored',
  async (who) => {
    const keyStore = new Map()
    const held = await heldUp(keyStore)
    const { client } = who === 'another' ? await watchedClient(server.url, { keyStore }) : held
    await client.forgetKeys()
    await sleep(0)
    held.letThrough()
    expect([await held.lookup, keyStore.size]).toEqual(['red', 0])
  },
)
