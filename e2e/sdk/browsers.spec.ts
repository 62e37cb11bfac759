import { join } from 'node:path'
import { buildSync } from 'esbuild'
import { inFirefox, inWebKit } from '../support/browsers.ts'
import { ROOT } from '../support/shell.ts'
import { terms } from '../support/terms.ts'
import { expect, test } from './fixtures.ts'

/** Two clients in turn, so that the second must find the keys in IndexedDB. */
const program = (server: string, searchServer: string) => `
  const report = { browser: navigator.userAgent, answers: [], uploads: 0 }
  const onProgress = ({ stage, fraction }) => (report.uploads += stage === 'upload' && fraction === 1)
  try {
    const { connect } = await import('./index.js')
    for (const tables of [['fruit', 'slow'], ['fruit']]) {
      const client = await connect('${server}', { onProgress })
      for (const table of tables) {
        const values = await client.table(table).getMany(['apple', 'kiwi'])
        report.answers.push(...values.map((value) => value && new TextDecoder().decode(value)))
      }
      await client.close()
    }
    const articles = (await connect('${searchServer}')).table('articles')
    report.found = (await articles.search('VOLCÁNO')).map(({ key }) => key)
    report.terms = await (await import('./terms.js')).terms()
  } catch (error) {
    report.error = error.code + ': ' + error.message
  }
  await fetch('/report?' + encodeURIComponent(JSON.stringify(report)))`

const entryPoints = [join(ROOT, 'e2e/support/terms.ts')]
const bundleTerms = () =>
  buildSync({ entryPoints, bundle: true, format: 'esm', write: false }).outputFiles[0].text

test('Chromium makes the same terms as Node.js', async ({ page, site }) => {
  site.files['/terms.js'] = bundleTerms()
  await page.goto(site.url)
  const made = await page.evaluate("import('./terms.js').then(({ terms }) => terms())")
  expect(made).toEqual(await terms())
  expect(made.texts[0]).toMatch(/^run volcano naiv cafe and fine wide/)
})

for (const [name, visit, browser] of [
  ['Firefox', inFirefox, /Gecko\/.* Firefox\//],
  ['WebKit', inWebKit, /AppleWebKit\/605/],
] as const) {
  test(`${name} looks up with both engines, keeps its keys, and searches`, async ({
    site,
    server,
    searchServer,
  }) => {
    const report = Promise.withResolvers()
    site.files['/main.js'] = program(server, searchServer)
    site.files['/terms.js'] = bundleTerms()
    site.overrides['/report'] = (response) => {
      report.resolve(JSON.parse(decodeURIComponent(response.req.url.split('?')[1])))
      response.end()
    }
    // The browser is stopped in time even if the page never reports.
    setTimeout(report.reject, 180_000, new Error('the page did not report')).unref()
    await visit(site.url, () => report.promise)
    expect(await report.promise).toEqual({
      browser: expect.stringMatching(browser),
      answers: ['red', null, 'red', null, 'red', null],
      uploads: 2,
      found: ['hekla', 'io'],
      terms: await terms(),
    })
  })
}
