// The order of work, on tables that only take time, by a clock that the test moves.
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import type { PendingLookup } from '../../src/lookups/answerer.ts'
import { RelayLane } from '../../src/lookups/relay-lane.ts'
import { Scheduler } from '../../src/lookups/scheduler.ts'

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'performance'] }))
afterEach(() => void vi.useRealTimers())

/** A query is one byte, and its reply is the same byte. A job is noted as its clients' initials. */
function echoTable(millisecondsPerQuery = 10, split = 1) {
  const table = {
    layout: {
      engine: 'bucket',
      grids: [{ rows: 1, columns: split, depth: 1, plainBits: 12, split }],
    },
    jobs: [] as string[],
    retained: 0,
    retain: () => ++table.retained > 0,
    release: () => void table.retained--,
    pin: () => table.retain() && { release: table.release },
    async answer(lookups: PendingLookup[]) {
      const job = lookups.map(({ client, count }) => client[0].repeat(count)).join('')
      table.jobs.push(job)
      await new Promise((resolve) => setTimeout(resolve, job.length * millisecondsPerQuery))
      return lookups.map(({ queries }) => queries)
    },
  }
  return table
}

function setUp(maxQueue = 256, LaneKind = undefined) {
  const scheduler = new Scheduler(maxQueue, LaneKind)
  const table = echoTable()
  function ask(client: string, count = 1, on = table, signal = new AbortController().signal) {
    const queries = Uint8Array.from({ length: count }, (_, index) => index)
    return scheduler.submit(on, { client, keyId: '', queries, count, signal }).then(
      (replies) => (Buffer.from(replies).equals(queries) ? 'answered' : 'garbled'),
      (error) => error.code,
    )
  }
  const flood = (requests: number, count: number, client = 'flood') =>
    Array.from({ length: requests }, () => ask(client, count))
  return { table, ask, flood }
}

const pass = vi.advanceTimersByTimeAsync
const countOf = (initial: string, jobs: string[]) => jobs.join('').split(initial).length - 1

test.each([
  [200, 1],
  [75, 16],
  [3, 256],
])('beside %i requests of %i keys, a newcomer is in the next job', async (requests, count) => {
  const { table, ask, flood } = setUp()
  const all = [...flood(requests / 3, count), ...flood(requests / 3, count, 'gale')]
  await pass(130)
  const before = table.jobs.length
  all.push(ask('newcomer'))
  await vi.runAllTimersAsync()
  expect(table.jobs[before]).toMatch(/^n[fg]{3}$/)
  expect(new Set(await Promise.all(all))).toEqual(new Set(['answered']))
  expect(new Set(table.jobs.slice(0, -1).map((job) => job.length))).toEqual(new Set([4]))
  expect(table.retained).toBe(0)
})

test('a request is cut only between the groups of keys that share a reply', async () => {
  const { ask } = setUp()
  const table = echoTable(10, 8)
  const all = [ask('first', 1, table), ask('second', 1, table), ask('long', 30, table)]
  await vi.runAllTimersAsync()
  expect(new Set(await Promise.all(all))).toEqual(new Set(['answered']))
  const slices = table.jobs.map((job) => countOf('l', [job])).filter(Boolean)
  expect(slices).toEqual([...Array(7).fill(4), 2])
})

test('clients get equal time, whatever their queries cost and however they cut them', async () => {
  const { table, ask, flood } = setUp()
  const slow = echoTable(50)
  flood(250, 1)
  ask('slow', 256, slow)
  await pass(4000)
  expect(countOf('f', table.jobs) * 10).toBeCloseTo(2000, -3)
  expect(countOf('s', slow.jobs) * 50).toBeCloseTo(2000, -3)
})

test("a client's short request passes its own long one, and does not stop it", async () => {
  const { table, ask, flood } = setUp()
  const long = ask('flood', 32)
  await pass(50)
  const short = flood(100, 4)
  expect(await Promise.race([long, short[0].then(() => 'short'), pass(100)])).toBe('short')
  await pass(700)
  expect(await Promise.race([long, 'waiting'])).toBe('answered')
  expect(table.jobs.length).toBeLessThan(25)
})

test('newcomers without end do not starve a request that has begun', async () => {
  const { ask } = setUp()
  const long = ask('old', 16)
  for (let newcomer = 0; newcomer < 200; newcomer += 1) {
    ask(`newcomer ${newcomer}`, 4)
    await pass(35)
  }
  expect(await Promise.race([long, 'waiting'])).toBe('answered')
})

test('a job on a small table takes several passes', async () => {
  const { ask } = setUp()
  const small = echoTable(1)
  ask('flood', 40, small)
  await vi.runAllTimersAsync()
  expect(small.jobs.map((job) => job.length)).toEqual([4, 16, 16, 4])
})

test.each([undefined, RelayLane])('a full queue refuses whoever fills it', async (LaneKind) => {
  const { table, ask, flood } = setUp(4, LaneKind)
  const all = [...flood(6, 16), ask('newcomer')]
  await vi.runAllTimersAsync()
  expect(await Promise.all(all)).toEqual([
    ...Array(3).fill('answered'),
    ...Array(3).fill('BUSY'),
    'answered',
  ])
  expect(table.retained).toBe(0)
})

test('twenty seconds of waiting work refuse only the client that brought them', async () => {
  const { ask, flood } = setUp()
  await Promise.all([ask('first'), pass(10)])
  const all = [...flood(9, 256), ask('newcomer', 256)]
  await vi.runAllTimersAsync()
  expect((await Promise.all(all)).slice(7)).toEqual(['answered', 'BUSY', 'answered'])
})

test('a client that leaves gives up its slices and its pin', async () => {
  const { table, ask } = setUp()
  const leaving = new AbortController()
  const all = [1, 2].map(() => ask('flood', 256, table, leaving.signal))
  await pass(50)
  leaving.abort()
  await vi.runAllTimersAsync()
  expect(await Promise.all(all)).toEqual(['ABORTED', 'ABORTED'])
  expect([table.jobs.length, table.retained]).toEqual([2, 0])
})

test("a coordinator holds back a client's flood, and nobody else's request", async () => {
  const { table, ask, flood } = setUp(256, RelayLane)
  const all = [...flood(20, 256), ask('flood'), ask('newcomer', 256)]
  await pass(1)
  expect(table.jobs.map((job) => job.length)).toEqual([...Array(8).fill(256), 1, 256])
  await vi.runAllTimersAsync()
  expect(new Set(await Promise.all(all))).toEqual(new Set(['answered']))
})
