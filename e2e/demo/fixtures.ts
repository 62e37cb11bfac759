import { test as base, expect, type Page } from '@playwright/test'
import { addDemo } from '../../packages/server/demo/app.ts'
import { createServer } from '../../packages/server/src/index.ts'
import { inScratchFolder } from '../support/shell.ts'

export { expect }

export const test = base.extend({
  /** The demo's server, in this process, so that a test can write to its tables. */
  demo: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads dependencies from the pattern.
    ({}, use) =>
      inScratchFolder(async (data) => {
        const app = await createServer({ data })
        await addDemo(app)
        await use({ app, url: await app.listen({ host: '127.0.0.1', port: 0 }) })
        await app.close()
      }),
    { scope: 'worker', timeout: 120_000 },
  ],

  /** The demo's page. Any uncaught error, or refusal by the security policy, fails the test. */
  page: async ({ page, demo }, use) => {
    const faults = []
    page.on('pageerror', (error) => faults.push(error.message))
    page.on('console', (line) => /Security Policy/i.test(line.text()) && faults.push(line.text()))
    await page.goto(demo.url)
    await use(page)
    expect(faults).toEqual([])
  },

  ticker: ({ page }, use) => use(section(page, 'Look up a stock', 'Ticker')),
  password: ({ page }, use) => use(section(page, 'Check a password', 'Password')),
  search: ({ page }, use) => use(section(page, 'Search a book', 'Words')),
})

export function section(page: Page, name: string, label: string) {
  const root = page.getByRole('region', { name })
  const field = root.getByLabel(label, { exact: true })
  const outcome = root.locator('.outcome')
  const submit = (text: string) => field.fill(text).then(() => field.press('Enter'))
  /** Waits for the lookup's end, and returns `found`, `absent` or `failed`. */
  async function settled() {
    await expect(outcome).toHaveAttribute('data-state', /found|absent|failed/, { timeout: 180_000 })
    return outcome.getAttribute('data-state')
  }
  return {
    root,
    field,
    outcome,
    serverSide: root.locator('.server-side'),
    /** The requests that the page lists, the newest first. */
    requests: root.locator('.requests').getByRole('listitem'),
    results: root.locator('.results').getByRole('button'),
    button: root.locator('[type=submit]'),
    submit,
    settled,
    ask: (text: string) => submit(text).then(settled),
    useEngine: (engine: string) => root.getByRole('radio', { name: engine }).check(),
  }
}

/** Keeps matching requests waiting, in the returned list, until the test lets them go. */
export async function hold(page: Page, pattern: string) {
  const held = []
  await page.route(pattern, (route) => held.push(route))
  return held
}

/** Spoils one byte of every reply from now on. */
export const damageReplies = (page: Page) =>
  page.route('**/lookup*', async (route) => {
    const response = await route.fetch()
    const body = await response.body()
    body[100] ^= 1
    await route.fulfill({ response, body })
  })
