// The default limits, on a clock that the test turns.
import { expect, onTestFinished, test, vi } from 'vitest'
import { Link } from '../../src/http/link.ts'
import { Transport } from '../../src/http/transport.ts'
import { hang } from './harness.ts'

const { signal } = new AbortController()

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
  expect([before, moving, behind].map((each) => each.signal.aborted)).toEqual([true, false, false])
})
