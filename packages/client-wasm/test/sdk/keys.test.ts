import { expect, onTestFinished, test, vi } from 'vitest'
import { coded, hang, useServer, watchedClient } from './harness.ts'

const server = useServer()
const uploads = (kinds: string[]) => kinds.filter((kind) => kind === 'keys').length

test('concurrent first calls, from clients that share a store, register once', async () => {
  const keyStore = new Map()
  const clients = await Promise.all([1, 2].map(() => watchedClient(server.url, { keyStore })))
  const lookups = clients.flatMap(({ fruit }) =>
    Array.from({ length: 12 }, () => fruit.getText('apple')),
  )
  expect(await Promise.all(lookups)).toEqual(Array(24).fill('red'))
  const traffic = clients.flatMap((each) => each.traffic())
  expect(uploads(traffic)).toBe(1)
  expect(traffic.filter((kind) => kind === 'manifest')).toHaveLength(2)
})

test('keys rotate by count, across clients, with each key of getMany counted', async () => {
  const options = { keyStore: new Map(), rotation: { lookups: 3 } }
  const first = await watchedClient(server.url, options)
  await first.fruit.getMany(['apple', 'kiwi'])
  const { fruit, traffic } = await watchedClient(server.url, options)
  await fruit.get('apple')
  expect(traffic()).toEqual(['manifest', 'lookup'])
  expect(await fruit.getText('apple')).toBe('red')
  expect(traffic()).toEqual(['keys', 'lookup'])
})

test('keys rotate by age, whichever way the clock has moved', async () => {
  vi.useFakeTimers({ toFake: ['Date'] })
  onTestFinished(() => vi.useRealTimers())
  const { fruit, traffic } = await watchedClient(server.url, { rotation: { milliseconds: 1000 } })
  const counts = []
  for (const step of [0, 999, 1, -1000]) {
    vi.setSystemTime(Date.now() + step)
    await fruit.get('apple')
    counts.push(uploads(traffic()))
  }
  expect(counts).toEqual([1, 0, 1, 1])
})

test('a reply that arrives after its keys were forgotten is still read', async () => {
  const keyStore = new Map()
  const { client, fruit, tamper, traffic } = await watchedClient(server.url, { keyStore })
  tamper('lookup', (pass) => client.forgetKeys().then(pass))
  expect(await fruit.getText('apple')).toBe('red')
  expect(keyStore.size).toBe(0)
  await fruit.get('apple')
  expect(uploads(traffic())).toBe(2)
})

test('a damaged record is replaced', async () => {
  const keyStore = new Map()
  const { fruit } = await watchedClient(server.url, { keyStore })
  await fruit.prepare()
  const [[name, record]] = keyStore
  for (const damaged of ['{', JSON.stringify({ ...JSON.parse(record), secret: 'abcd' })]) {
    keyStore.set(name, damaged)
    expect(await fruit.getText('apple')).toBe('red')
  }
})

test('a store that keeps nothing still gives answers, and one that throws is named', async () => {
  const keyStore = { get: async () => null, set() {}, delete() {} }
  const { fruit } = await watchedClient(server.url, { keyStore })
  expect(await fruit.getText('apple')).toBe('red')
  keyStore.get = () => Promise.reject(new Error('locked'))
  await expect(fruit.get('apple')).rejects.toMatchObject(coded('KEY_STORE_FAILED'))
})

test('a query does not wait for its count to be stored, but fails if it is not', async () => {
  const keyStore = new Map()
  const { fruit, tamper } = await watchedClient(server.url, { keyStore })
  await fruit.prepare()
  const answered = new Promise((resolve) => tamper('lookup', (pass) => pass().finally(resolve)))
  keyStore.set = () => answered.then(() => Promise.reject(new Error('full')))
  await expect(fruit.get('apple')).rejects.toMatchObject(coded('KEY_STORE_FAILED'))
})

test('when the call that uploads gives up, another finishes with the same keys', async () => {
  const { fruit, tamper, requests } = await watchedClient(server.url)
  const controller = new AbortController()
  tamper('keys', () => {
    controller.abort()
    return hang()
  })
  const [first, second] = await Promise.allSettled([
    fruit.getText('apple', { signal: controller.signal }),
    fruit.getText('banana'),
  ])
  expect(first).toMatchObject({ reason: coded('ABORTED') })
  expect(second).toMatchObject({ value: 'yellow' })
  const [abandoned, repeated] = requests.filter(({ kind }) => kind === 'keys')
  expect(Buffer.compare(abandoned.body, repeated.body)).toBe(0)
})
