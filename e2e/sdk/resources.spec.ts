import { expect, test } from './fixtures.ts'

test.describe.configure({ timeout: 300_000 })

test('a page can ask for 256 keys, and use the equality engine', async ({ page, site, server }) => {
  await page.goto(site.url)
  const values = await page.evaluate(async (server) => {
    const client = await sdk.connect(server, { onProgress() {} })
    const lookups = [
      ...(await client.table('fruit').getMany(Array(256).fill('apple'))),
      await client.table('slow').get('apple'),
    ]
    return lookups.map((value) => new TextDecoder().decode(value))
  }, server)
  expect(values).toEqual(Array(257).fill('red'))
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
