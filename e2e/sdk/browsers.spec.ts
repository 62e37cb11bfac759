import { inFirefox, inWebKit } from '../support/browsers.ts'
import { expect, test } from './fixtures.ts'

/** Two clients in turn, so that the second must find the keys in IndexedDB. */
const program = (server: string) => `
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
  } catch (error) {
    report.error = error.code + ': ' + error.message
  }
  await fetch('/report?' + encodeURIComponent(JSON.stringify(report)))`

for (const [name, visit, browser] of [
  ['Firefox', inFirefox, /Gecko\/.* Firefox\//],
  ['WebKit', inWebKit, /AppleWebKit\/605/],
] as const) {
  test(`${name} looks up with both engines, and keeps its keys`, async ({ site, server }) => {
    const report = Promise.withResolvers()
    site.files['/main.js'] = program(server)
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
    })
  })
}
