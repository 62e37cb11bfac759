import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { brotliCompressSync } from 'node:zlib'
import { BUILT_SDK, ROOT } from '../support/shell.ts'
import type { Site } from '../support/site.ts'
import { expect, lookUpApple, test } from './fixtures.ts'

test('a plain module script works under the strict policy, in 400 KB loaded on first use', async ({
  page,
  site,
  server,
}) => {
  const scripts = () => site.requested.filter((path) => /\.(js|wasm)$/.test(path)).sort()
  await page.goto(site.url)
  await page.evaluate(async (server) => {
    window.client = await sdk.connect(server)
  }, server)
  expect(scripts()).toEqual(['/index.js', '/main.js'])
  expect(await lookUpApple(page, server)).toBe('red')
  expect(scripts()).toEqual(['/index.js', '/main.js', '/seal.wasm', '/worker.js'])
  const files = await Promise.all(
    scripts().map(async (path) => (await fetch(site.url + path)).arrayBuffer()),
  )
  const bytes = files.reduce((sum, file) => sum + brotliCompressSync(file).length, 0)
  expect(bytes).toBeLessThanOrEqual(400_000)
})

for (const [policy, error] of [
  ["script-src 'self'", /^WASM_BLOCKED: .*'wasm-unsafe-eval'/],
  ["script-src 'self' 'wasm-unsafe-eval'; worker-src 'none'", /^WORKER_FAILED: .*worker-src/],
  ['connect-src SERVER', /^WASM_UNAVAILABLE: .*connect-src/],
] as const) {
  test(`under "${policy}" the error says what to change`, async ({ page, site, server }) => {
    site.policy = policy.replace('SERVER', server)
    await page.goto(site.url)
    expect(await lookUpApple(page, server)).toMatch(error)
  })
}

test('a mis-served file is named, and the same client works once it is served well', async ({
  page,
  site,
  server,
}) => {
  const as = (type) => (response) => response.setHeader('content-type', type).end('\0asm')
  const missing = (response) => response.writeHead(404).end()
  await page.goto(site.url)
  for (const [overrides, error] of [
    [{ '/seal.wasm': missing }, /^WASM_UNAVAILABLE: .*seal.wasm.*404/],
    [{ '/seal.wasm': as('text/html') }, /^WASM_UNAVAILABLE: .*web page/],
    [{ '/seal.wasm': as('application/octet-stream') }, /^WASM_UNAVAILABLE: .*application\/wasm/],
    [{ '/seal.wasm': as('application/wasm') }, /^WASM_UNAVAILABLE: .*damaged/],
  ] as const) {
    site.overrides = overrides
    expect(await lookUpApple(page, server)).toMatch(error)
  }
  site.overrides = {}
  expect(await lookUpApple(page, server)).toBe('red')

  site.overrides = { '/worker.js': missing }
  await page.reload()
  expect(await lookUpApple(page, server)).toMatch(/^WORKER_FAILED: worker.js/)
  site.overrides = {}
  expect(await lookUpApple(page, server)).toBe('red')
})

/** Gives the site the manual's plain page and policy. */
function followManual(site: Site, server: string) {
  const manual = readFileSync(join(ROOT, 'docs/sdk.md'), 'utf8')
    .replaceAll('https://your-blindkv-server', server)
    .replace("table('stocks').getText('AAPL')", "table('fruit').getText('apple')")
  const blocksUnder = (title) => {
    const section = manual.split(`\n## ${title}\n`)[1].split('\n## ')[0]
    return Array.from(section.matchAll(/^```.*?\n(.*?)\n```$/gms), ([, code]) => code)
  }
  const [html, script] = blocksUnder('Without a bundler')
  site.files = { '/index.html': html, '/app.js': script }
  site.policy = blocksUnder('Content security policy')[0]
  for (const name of ['index.js', 'worker.js', 'records.js', 'seal.wasm']) {
    site.files[`/blindkv/${name}`] = readFileSync(join(BUILT_SDK, name))
  }
}

test("the manual's plain page works under the manual's policy", async ({ page, site, server }) => {
  followManual(site, server)
  await page.goto(site.url)
  await expect(page.locator('output')).toHaveText('red')
})

test('that page can search, and only then loads records.js', async ({
  page,
  site,
  searchServer,
}) => {
  followManual(site, searchServer)
  site.files['/app.js'] = `
    import { connect, excerpt } from '/blindkv/index.js'
    const table = (await connect('${searchServer}')).table('articles')
    window.search = async (words) => {
      const [{ key }] = await table.search(words, { where: { year: { lt: 2000 } } })
      return excerpt((await table.getJson(key)).body, words)
    }
    document.querySelector('output').textContent = (await table.getJson('io')).title`
  await page.goto(site.url)
  await expect(page.locator('output')).toHaveText('Moons')
  expect(site.requested).not.toContain('/blindkv/records.js')
  const search = () => page.evaluate(() => search('VOLCANOES').catch(({ message }) => message))
  const found = { text: 'Io has a volcano or two.', matches: [{ start: 9, end: 16 }] }
  expect(await search()).toEqual(found)
  expect(site.requested).toContain('/blindkv/records.js')

  site.overrides = { '/blindkv/records.js': (response) => response.writeHead(404).end() }
  await page.reload()
  await expect(page.locator('output')).toHaveText('Moons')
  expect(await search()).toMatch(/records\.js did not load/)
  site.overrides = {}
  expect(await search()).toEqual(found)
})
