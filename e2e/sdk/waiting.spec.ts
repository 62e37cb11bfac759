import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { BUILT_SDK } from '../support/shell.ts'
import { expect, lookUpApple, test } from './fixtures.ts'

const WASM = readFileSync(join(BUILT_SDK, 'seal.wasm'))
const START = WASM.subarray(0, 100_000)
const impatient = { stallTimeout: 3000 }

test('a file that stalls or breaks off is named, and the same client recovers', async ({
  page,
  site,
  server,
}) => {
  await page.goto(site.url)
  for (const [overrides, error] of [
    [{ '/seal.wasm': (response) => response.write(START) }, /^TIMEOUT: .*seal.wasm stalled/],
    [
      { '/seal.wasm': (response) => response.write(START, () => response.socket.end()) },
      /^NETWORK_ERROR: .*seal.wasm broke off/,
    ],
  ] as const) {
    site.overrides = overrides
    expect(await lookUpApple(page, server, impatient)).toMatch(error)
  }
  site.overrides = {}
  expect(await lookUpApple(page, server)).toBe('red')

  site.overrides = { '/worker.js': (response) => response.write('//') }
  await page.reload()
  expect(await lookUpApple(page, server, impatient)).toMatch(/^TIMEOUT: starting worker.js/)
  site.overrides = {}
  expect(await lookUpApple(page, server)).toBe('red')
})

test('a slow seal.wasm shows its progress, and takes as long as it needs', async ({
  page,
  site,
  server,
}) => {
  site.overrides['/seal.wasm'] = async (response) => {
    for (let start = 0; start < WASM.length; start += WASM.length / 8) {
      response.write(WASM.subarray(start, start + WASM.length / 8))
      await new Promise((resolve) => setTimeout(resolve, impatient.stallTimeout / 6))
    }
    response.end()
  }
  await page.goto(site.url)
  const steps = await page.evaluate(
    async ([server, options]) => {
      const steps = []
      const onProgress = ({ stage, fraction }) => stage === 'load' && steps.push(fraction)
      await (await sdk.connect(server, options)).table('fruit').prepare({ onProgress })
      return steps
    },
    [server, impatient],
  )
  expect(steps.length).toBeGreaterThan(4)
  expect(steps).toEqual(steps.toSorted((a, b) => a - b))
})

test("one tab's stalled upload does not hold up another", async ({ context, site, server }) => {
  const [stalled, other] = await Promise.all([1, 2].map(() => context.newPage()))
  await Promise.all([stalled, other].map((tab) => tab.goto(site.url)))
  const upload = Promise.withResolvers()
  await stalled.route('**/v1/keys/*', upload.resolve)
  const held = lookUpApple(stalled, server)
  const route = await upload.promise
  expect(await lookUpApple(other, server, { timeout: 25_000 })).toBe('red')
  await route.continue()
  expect(await held).toBe('red')
})

test('a tab waits, in view, for as long as the upload of another moves', async ({
  context,
  site,
  server,
}) => {
  const [slow, other] = await Promise.all([1, 2].map(() => context.newPage()))
  await Promise.all([slow, other].map((tab) => tab.goto(site.url)))
  const network = await context.newCDPSession(slow)
  await network.send('Network.enable')
  const link = { offline: false, latency: 0, downloadThroughput: -1, uploadThroughput: 50_000 }
  await network.send('Network.emulateNetworkConditions', link)
  const uploading = slow.waitForRequest('**/v1/keys/*')
  const first = lookUpApple(slow, server, { stallTimeout: 3000 })
  await uploading
  const events = await other.evaluate(async (server) => {
    const events = []
    const client = await sdk.connect(server, { onProgress: (event) => events.push(event) })
    await client.table('fruit').get('apple')
    return events.map(({ stage, reason, milliseconds }) => ({ stage, reason, milliseconds }))
  }, server)
  expect(await first).toBe('red')
  expect(events.map(({ stage }) => stage)).not.toContain('upload')
  const wait = events.findLast(({ stage }) => stage === 'wait')
  expect(wait.reason).toBe('other-tab')
})

test('a tab that holds the keys and never lets go is named', async ({ page, site, server }) => {
  await page.goto(site.url)
  await page.evaluate((server) => {
    navigator.locks.request(`blindkv bucket ${server}/`, () => new Promise(() => {}))
  }, server)
  expect(await lookUpApple(page, server, impatient)).toMatch(/^TIMEOUT: another tab/)
})

test('close() lets go of IndexedDB, and an open client does not block its deletion', async ({
  page,
  site,
  server,
}) => {
  await page.goto(site.url)
  const outcomes = await page.evaluate(async (server) => {
    const opened = []
    const { open } = IDBFactory.prototype
    indexedDB.open = (...args) => opened[opened.push(open.apply(indexedDB, args)) - 1]
    const isOpen = ({ result }) => Promise.try(() => result.transaction('keys')).catch(() => false)
    const countOpen = async () => (await Promise.all(opened.map(isOpen))).filter(Boolean).length
    const [first, second] = [await sdk.connect(server), await sdk.connect(server)]
    const apple = (client) => client.table('fruit').getText('apple')
    const outcomes = [await apple(first), await countOpen()]
    await first.close()
    outcomes.push(await countOpen(), await apple(second))
    const deletion = await new Promise((resolve) => {
      const request = indexedDB.deleteDatabase('blindkv')
      request.onsuccess = request.onblocked = resolve
    })
    outcomes.push(deletion.type, await apple(second))
    const onProgress = ({ stage }) => stage === 'encrypt' && outcomes.push(second.close())
    const running = second.table('fruit').get('apple', { onProgress })
    const { code } = await running.catch((error) => error)
    await outcomes.pop()
    return [...outcomes, code, await countOpen()]
  }, server)
  expect(outcomes).toEqual(['red', 1, 0, 'red', 'success', 'red', 'CLOSED', 0])
})
