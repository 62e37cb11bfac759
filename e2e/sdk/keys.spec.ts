import { FORMAT, LOOKUP_HEADER_BYTES } from '@blindkv/shared'
import { checksumOf } from '../../packages/client-wasm/src/crypto/checks.ts'
import { expect, lookUpApple, test } from './fixtures.ts'

function countUploads(context) {
  const uploads = { count: 0 }
  context.on('request', (request) => {
    if (request.method() === 'POST' && request.url().includes('/v1/keys/')) uploads.count++
  })
  return uploads
}

test('tabs register once between them, and again once one forgets', async ({
  context,
  site,
  server,
}) => {
  const uploads = countUploads(context)
  const tabs = await Promise.all([1, 2, 3].map(() => context.newPage()))
  await Promise.all(tabs.map((tab) => tab.goto(site.url)))
  const inEveryTab = () => Promise.all(tabs.map((tab) => lookUpApple(tab, server)))
  expect(await inEveryTab()).toEqual(['red', 'red', 'red'])
  expect(uploads.count).toBe(1)
  await tabs[0].evaluate(() => client.forgetKeys())
  expect(await lookUpApple(tabs[1], server)).toBe('red')
  expect(uploads.count).toBe(2)
  expect(await inEveryTab()).toEqual(['red', 'red', 'red'])
  expect(uploads.count).toBe(2)
})

test('16 bad replies, over tabs and visits, end the use of a key', async ({
  context,
  site,
  server,
}) => {
  const uploads = countUploads(context)
  await context.route('**/lookup', async (route) => {
    const response = await route.fetch()
    const zeros = Buffer.alloc((await response.body()).length - FORMAT.checksumBytes)
    const query = route.request().postDataBuffer().subarray(LOOKUP_HEADER_BYTES)
    const checksum = checksumOf(query.subarray(0, FORMAT.seedBytes), zeros)
    await route.fulfill({ response, body: Buffer.concat([zeros, checksum]) })
  })
  const tabs = await Promise.all([1, 2].map(() => context.newPage()))
  await Promise.all(tabs.map((tab) => tab.goto(site.url)))
  for (let round = 0; round < 8; round++) {
    const outcomes = await Promise.all(tabs.map((tab) => lookUpApple(tab, server)))
    expect(outcomes).toEqual(Array(2).fill(expect.stringMatching(/^BAD_REPLY: .*decrypts wrongly/)))
  }
  await context.unrouteAll()
  await tabs[0].reload()
  expect(await lookUpApple(tabs[0], server)).toMatch(/^BAD_REPLY: .*until the keys rotate/)
  expect(uploads.count).toBe(1)
})

for (const [keyStore, uploadsInTwoVisits, databases] of [
  [undefined, 1, ['blindkv']],
  ['memory', 2, []],
] as const) {
  test(`two visits with keyStore ${keyStore}`, async ({ page, context, site, server }) => {
    const uploads = countUploads(context)
    for (const visit of [1, 2]) {
      await page.goto(`${site.url}/?visit=${visit}`)
      expect(await lookUpApple(page, server, { keyStore })).toBe('red')
    }
    expect(uploads.count).toBe(uploadsInTwoVisits)
    const stored = await page.evaluate(() => indexedDB.databases())
    expect(stored.map(({ name }) => name)).toEqual(databases)
  })
}

test('where the browser refuses storage, keys last for the visit', async ({
  page,
  context,
  site,
  server,
}) => {
  const uploads = countUploads(context)
  await page.addInitScript(() => {
    const refusal = new DOMException('Access is denied.', 'SecurityError')
    navigator.locks.request = () => Promise.reject(refusal)
    indexedDB.open = () => {
      throw refusal
    }
  })
  await page.goto(site.url)
  expect([await lookUpApple(page, server), await lookUpApple(page, server)]).toEqual(['red', 'red'])
  expect(uploads.count).toBe(1)
})

test('a large upload reports its progress, and can be aborted', async ({ page, site, server }) => {
  test.setTimeout(300_000)
  const network = await page.context().newCDPSession(page)
  await network.send('Network.enable')
  await network.send('Network.emulateNetworkConditions', {
    offline: false,
    latency: 0,
    downloadThroughput: -1,
    uploadThroughput: 2 ** 20,
  })
  await page.goto(site.url)
  // Chromium may also report the manifest as aborted, after it has been read whole.
  const predicate = (request) => request.url().includes('/v1/keys/equality')
  const cancelled = page.waitForEvent('requestfailed', { predicate, timeout: 0 })
  const code = await page.evaluate(async (server) => {
    const controller = new AbortController()
    const onProgress = ({ stage, fraction }) => {
      if (stage === 'upload' && fraction > 0 && fraction < 1) controller.abort()
    }
    const client = await sdk.connect(server, { onProgress, signal: controller.signal })
    return client
      .table('slow')
      .get('apple')
      .catch(({ code }) => code)
  }, server)
  expect(code).toBe('ABORTED')
  expect((await cancelled).failure().errorText).toBe('net::ERR_ABORTED')
})
