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

describe('with 30 s of patience, on a clock that the test turns', () => {
  function useClock() {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] })
    onTestFinished(() => vi.useRealTimers())
    return (seconds) => vi.advanceTimersByTimeAsync(1000 * seconds)
  }

  /** Gives the seconds after which the request ended, and how. */
  async function time(request, upload, fetch) {
    const pass = useClock()
    const parts = { link: new Link(30_000), upload, callers: [] }
    const ending = new Transport('http://127.0.0.1', { fetch }, parts)
      .send({ path: '', maxBytes: 2 ** 20, signal, ...request })
      .then(() => 'answered', String)
      .then((outcome) => [Math.round(performance.now() / 1000), outcome])
    await pass(10_000)
    return ending
  }

  const second = () => new Promise((resolve) => setTimeout(resolve, 1000))
  const uploadAt = (rate, last, answer) => async (_, upload) => {
    for (let sent = 0; sent < last; upload.onSent(sent)) {
      await second()
      sent = Math.min(sent + rate, last)
    }
    return answer()
  }
  const downloadAt = (rate) => async () => {
    let left = 2 ** 20
    const pull = async (stream) => {
      await second()
      stream.enqueue(new Uint8Array(rate))
      left -= rate
      if (left === 0) stream.close()
    }
    return new Response(new ReadableStream({ pull }))
  }
  const body = new Uint8Array(3 * 2 ** 20)

  test('silence ends in about a minute, however long the request', async () => {
    const unanswered = expect.stringContaining('gave no answer')
    expect(await time({}, undefined, hang)).toEqual([30, unanswered])
    vi.useRealTimers()
    expect(await time({ body }, uploadAt(Infinity, body.length, hang))).toEqual([77, unanswered])
    vi.useRealTimers()
    const stalled = expect.stringContaining('stalled in the upload')
    expect(await time({ body }, uploadAt(Infinity, 9000, hang))).toEqual([61, stalled])
  })

  test('a slow link takes as long as it needs, and a trickle ends', async () => {
    const slowUpload = uploadAt(2048, body.length, () => new Response('ok'))
    expect(await time({ body }, slowUpload)).toEqual([1536, 'answered'])
    vi.useRealTimers()
    expect(await time({}, undefined, downloadAt(2048))).toEqual([512, 'answered'])
    vi.useRealTimers()
    expect(await time({}, undefined, downloadAt(1))).toEqual([30, expect.stringMatching(/stalled/)])
  })

  test('a tunnel that buffers megabytes gets the time to drain them', async () => {
    const pass = useClock()
    const [rate, held] = [20_000, 5 * 2 ** 20]
    const upload = async (_, { body: { length }, onSent }) => {
      for (let passed = 0; passed < length; passed += rate) {
        onSent(Math.min(length, passed + held))
        await second()
      }
      return new Response('ok')
    }
    const parts = { link: new Link(30_000), upload, callers: [] }
    const transport = new Transport('http://127.0.0.1', {}, parts)
    for (const request of [{ body: new Uint8Array(30 * 2 ** 20), workSpans: 0 }, { body }]) {
      const sending = transport.send({ path: '', maxBytes: 9, signal, ...request })
      const [{ status }] = await Promise.all([sending, pass(2000)])
      expect(status).toBe(200)
    }
  })

  test('a request may wait behind earlier ones that move, but later ones do not save it', async () => {
    const pass = useClock()
    const link = new Link(30_000)
    const [before, moving, behind] = [0, 1, 2].map(() => {
      const watched = {}
      const work = (transfer) => hang(Object.assign(watched, transfer))
      link.watch('url', signal, work).catch(() => {})
      return watched
    })
    for (let round = 0; round < 10; round++) {
      await pass(10)
      moving.moved(100_000)
    }
    expect([before, moving, behind].map((each) => each.signal.aborted)).toEqual([
      true,
      false,
      false,
    ])
  })
})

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
