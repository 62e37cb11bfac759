import type { Page } from '@playwright/test'
import { damageReplies, expect, test } from './fixtures.ts'

/** All that the page sends from now on, but for the ciphertext itself. */
function recordRequests(page: Page) {
  const requests = []
  page.on('request', (request) => {
    const bytes = request.postDataBuffer()?.length
    requests.push({ url: request.url(), headers: request.headers(), bytes })
  })
  return requests
}

test('the page is served under a strict policy', async ({ page, demo }) => {
  const policy = (await page.request.get(demo.url)).headers()['content-security-policy']
  expect(policy.split('; ')).toContain("script-src 'self' 'wasm-unsafe-eval'")
})

test('a hit, a miss and a damaged reply send the same', async ({
  page,
  demo,
  ticker,
  password,
}) => {
  for (const [section, present] of [
    [ticker, 'F'],
    [password, 'letmein'],
  ]) {
    await section.ask(present)
    const requests = recordRequests(page)
    expect(await section.ask(present)).toBe('found')
    expect(await section.ask('a much longer key that is absent')).toBe('absent')
    await damageReplies(page)
    expect(await section.ask(present)).toBe('failed')
    await page.unrouteAll()
    expect(await section.ask(present)).toBe('found')
    const shapes = requests.map(({ url, bytes }) => ({ url, bytes }))
    expect(shapes).toEqual(Array(4).fill(shapes[0]))
    expect(requests[1].headers).toEqual(requests[0].headers)
  }
  expect(page.url()).toBe(`${demo.url}/`)
})

test('repeats keep their beat after a hit, a miss and a damaged reply', async ({
  page,
  ticker,
}) => {
  await page.clock.install()
  await page.reload()
  await page.clock.pauseAt(Date.now() + 600_000)
  await ticker.ask('AAPL')
  await ticker.root.getByLabel('Repeat').check()
  const requests = recordRequests(page)
  const hex = ticker.serverSide.locator('.hex')

  for (const [key, state] of [
    ['AAPL', 'found'],
    ['NOSUCH', 'absent'],
    ['AAPL', 'failed'],
  ]) {
    if (state === 'failed') await damageReplies(page)
    expect(await ticker.ask(key)).toBe(state)
    for (let beat = 0; beat < 2; beat++) {
      const before = await hex.textContent()
      await page.clock.runFor(3000)
      await expect(hex).not.toHaveText(before)
    }
    expect(requests.splice(0)).toHaveLength(3)
  }
})

test("the server's side reads the same for a repeated password and a new one", async ({
  password,
}) => {
  const texts = []
  for (const text of ['letmein', 'letmein', 'plum-otter-94']) {
    await password.ask(text)
    const shown = password.serverSide.locator('.comparison, li:first-child')
    texts.push((await shown.allTextContents()).join().replace(/[\d.]+%/, ''))
  }
  expect(texts[2]).toBe(texts[1])
})

test('the browser itself has no way to send what is typed', async ({ page, password }) => {
  const fields = await page
    .locator('form')
    .evaluateAll((forms) => forms.flatMap((form) => [...new FormData(form).keys()]))
  expect(fields).toEqual(['engine'])
  await expect(password.field).toHaveAttribute('spellcheck', 'false')
})
