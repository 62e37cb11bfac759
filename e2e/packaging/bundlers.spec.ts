import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { run, whileServing } from '../support/shell.ts'
import { whileHosting } from '../support/site.ts'
import { expect, test } from './fixtures.ts'

test.describe.configure({ timeout: 300_000 })

async function expectLookup(page, url: string, server: string) {
  await page.goto(`${url}/?server=${server}`)
  await expect(page.locator('output')).not.toBeEmpty({ timeout: 60_000 })
  expect(await page.locator('output').textContent()).toBe('red')
}

/** The app imports both, and the code for searches must wait for the first of them. */
async function expectLookupThenSearch(page, url: string, server: string, searchServer: string) {
  const scripts = []
  page.on(
    'request',
    (request) => request.resourceType() === 'script' && scripts.push(request.url()),
  )
  async function hasSearchCode() {
    const texts = await Promise.all(scripts.map(async (script) => (await fetch(script)).text()))
    return texts.some((text) => text.includes('is no filter of this table'))
  }
  await expectLookup(page, url, server)
  expect(await hasSearchCode()).toBe(false)
  const marked = await page.evaluate((server) => searchArticles(server, 'volcano'), searchServer)
  expect([marked, await hasSearchCode()]).toEqual(['Volcanoes', true])
}

// Apps on Vite 7 depend on the SDK's `development.jsx`, which Vite 8 would not miss.
for (const vite of ['vite', 'vite7']) {
  const command = ['node', `node_modules/${vite}/bin/vite.js`]

  test(`${vite} dev`, ({ page, apps, server, searchServer }) =>
    whileServing(apps, [...command, '--host', '127.0.0.1', '--port', '0'], (url) =>
      expectLookupThenSearch(page, url, server, searchServer),
    ))

  test(`${vite} build`, async ({ page, apps, server, searchServer }) => {
    await run(apps, [...command, 'build', '--outDir', `built-by-${vite}`])
    await whileHosting(join(apps, `built-by-${vite}`), ({ url }) =>
      expectLookupThenSearch(page, url, server, searchServer),
    )
  })
}

for (const mode of ['development', 'production']) {
  test(`webpack in ${mode}`, async ({ page, apps, server, searchServer }) => {
    // In development, webpack's own source maps use eval, which the strict policy forbids.
    const configuration = JSON.stringify({ mode, entry: './main.js', devtool: false })
    const build = `require('webpack')(${configuration}, (error, stats) => {
      if (error || stats.hasErrors()) throw error ?? new Error(stats.toString())
    })`
    await run(apps, ['node', '--input-type=commonjs', '-e', build])
    cpSync(join(apps, 'index.html'), join(apps, 'dist/index.html'))
    await whileHosting(join(apps, 'dist'), ({ url }) =>
      expectLookupThenSearch(page, url, server, searchServer),
    )
  })
}

test('Next.js, in a rendered page and in a route handler', async ({ page, apps, server }) => {
  const next = ['node', 'node_modules/next/dist/bin/next']
  await run(apps, [...next, 'build', 'next'])
  const start = [...next, 'start', 'next', '--hostname', '127.0.0.1', '--port', '0']
  const visit = async (url) => {
    await expectLookup(page, url, server)
    expect(await (await fetch(`${url}/api`)).text()).toBe('red')
  }
  await whileServing(apps, start, visit, { BLINDKV_URL: server })
})
