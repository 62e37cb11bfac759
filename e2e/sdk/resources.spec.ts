import { expect, test } from './fixtures.ts'

test.describe.configure({ timeout: 300_000 })

/** In microseconds of the thread's own CPU time, which other programs do not stretch. */
async function longestTask(browser, site, server) {
  const page = await browser.newPage()
  await page.goto(site.url)
  await browser.startTracing(page, { categories: ['toplevel', 'blink.user_timing'] })
  const values = await page.evaluate(async (server) => {
    performance.mark('main thread')
    const client = await sdk.connect(server, { onProgress() {} })
    const lookups = [
      ...(await client.table('fruit').getMany(Array(256).fill('apple'))),
      await client.table('slow').get('apple'),
    ]
    return lookups.map((value) => new TextDecoder().decode(value))
  }, server)
  const { traceEvents } = JSON.parse(String(await browser.stopTracing()))
  expect(values).toEqual(Array(257).fill('red'))
  const { pid, tid } = traceEvents.find(({ name }) => name === 'main thread')
  const tasks = traceEvents.filter((task) => task.pid === pid && task.tid === tid && task.tdur)
  expect(tasks.length).toBeGreaterThan(10)
  await page.close()
  return Math.max(...tasks.map(({ tdur }) => tdur))
}

test('no task holds the main thread for 50 ms, on either engine', async ({
  browser,
  site,
  server,
}) => {
  // A virtual machine's first touch of memory does stretch it, so there are three tries.
  let longest = Number.POSITIVE_INFINITY
  for (let tries = 0; tries < 3 && longest >= 50_000; tries++) {
    longest = await longestTask(browser, site, server)
  }
  expect(longest).toBeLessThan(50_000)
})

// Reports the top of the heap in use. The memory's size alone hides leaks until its slack is gone.
const MEMORY_PROBE = `
  const { Instance } = WebAssembly
  WebAssembly.Instance = class extends Instance {
    constructor(...args) {
      super(...args)
      const memory = Object.values(this.exports).find((each) => each instanceof WebAssembly.Memory)
      self.measure = () => new Uint32Array(memory.buffer).findLastIndex((word) => word !== 0) * 4
    }
  }`

test('WebAssembly memory is flat over 2,000 lookups, with failures and new keys', async ({
  page,
  site,
  server,
}) => {
  site.files['/probe.js'] = MEMORY_PROBE
  site.files['/probed.js'] = "import './probe.js'; import './worker.js'"
  await page.goto(site.url)
  await page.evaluate(async (server) => {
    let replies = 0
    const client = await sdk.connect(server, {
      workerUrl: '/probed.js',
      rotation: { lookups: 40 },
      fetch: async (url, init) => {
        const response = await fetch(url, init)
        if (!url.endsWith('/lookup') || ++replies % 5 !== 0) return response
        return new Response(new Uint8Array(await response.arrayBuffer()).reverse())
      },
    })
    const keys = Array(5).fill(['apple', 'kiwi']).flat()
    window.lookUp = async (lookups) => {
      const outcomes = { red: 0, absent: 0, BAD_REPLY: 0 }
      for (let done = 0; done < lookups; done += keys.length) {
        const values = await client
          .table('fruit')
          .getMany(keys)
          .catch(({ code }) => keys.map(() => code))
        for (const value of values) {
          outcomes[
            value instanceof Uint8Array ? new TextDecoder().decode(value) : (value ?? 'absent')
          ]++
        }
      }
      return outcomes
    }
  }, server)
  await page.evaluate(() => lookUp(400))
  const measure = () => page.workers()[0].evaluate(() => self.measure())
  const before = await measure()
  expect(await page.evaluate(() => lookUp(2000))).toEqual({ red: 800, absent: 800, BAD_REPLY: 400 })
  expect(before).toBeGreaterThan(2 ** 20)
  // New keys fragment the heap, which settles about 1 MB higher. Leaking one secret for each new
  // key would add over 3 MB, and one polynomial for each lookup 64 MB.
  expect((await measure()) - before).toBeLessThan(2 ** 21)
})
