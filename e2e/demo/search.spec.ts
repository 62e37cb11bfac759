import { FACTBOOK_TABLE } from '../../packages/server/demo/tables.ts'
import { damageReplies, expect, hold, test } from './fixtures.ts'

test('typing searches, and a chosen chapter is shown with its matches', async ({ search }) => {
  await search.field.fill('iceland volcanism geoth')
  expect(await search.settled()).toBe('found')
  await expect(search.results).toHaveCount(5)
  await expect(search.results.first()).toHaveText('Iceland: Geography')
  const [query, start] = [/^Query.*out$/, [/^Word list.*out$/, /keys/, /^Layout/]]
  await expect(search.requests).toHaveText([query, query, ...start])

  await search.results.first().dblclick()
  await expect(search.outcome.locator('mark')).toContainText([/geothermal|volcan/i])
  await expect(search.root.getByRole('status')).toContainText('Iceland: Geography')
  await expect(search.results.first()).toBeFocused()
  await expect(search.requests).toHaveText([query, query, query, ...start.slice(0, 2)])

  await search.field.clear()
  await expect(search.results).toHaveCount(0)
  await expect(search.outcome).toHaveAttribute('data-state', 'idle')
})

test('newer typing cancels older, and only a pause sends', async ({ page, search }) => {
  await page.clock.install()
  await page.reload()
  await search.ask('vanilla')
  await page.clock.pauseAt(Date.now() + 600_000)
  const held = await hold(page, '**/lookup*')
  await search.field.fill('glacier')
  await page.clock.runFor(1000)
  await expect.poll(() => held.length).toBe(1)
  await search.field.clear()
  await expect(search.requests.first()).toContainText('cancelled')
  await search.field.pressSequentially('kangaroo island')
  await page.clock.resume()
  for (const round of [1, 2]) {
    await expect.poll(() => held.length).toBe(round + 1)
    await held[round].continue()
  }
  await expect(search.results.filter({ hasText: 'Australia' }).first()).toBeVisible()
  expect(held).toHaveLength(3)
})

test('matches, none and a damaged reply send the same, and read apart', async ({
  page,
  search,
}) => {
  await search.ask('coffee')
  const sizes = []
  page.on('request', (request) => sizes.push(request.postDataBuffer()?.length))
  expect(await search.ask('qqqq zzzz')).toBe('absent')
  expect(await search.ask('coffee')).toBe('found')
  await damageReplies(page)
  expect(await search.ask('coffee')).toBe('failed')
  await expect(search.results).toHaveCount(0)
  expect(sizes).toEqual(Array(3).fill(sizes.slice(0, 2)).flat())
})

test('titles and passages stay text', async ({ demo, search }) => {
  const chapter = { title: '<b>Xyzzy</b>', body: '<img src=x onerror=alert(1)> <xyzzy> &amp;' }
  const table = demo.app.blindkv.table(FACTBOOK_TABLE)
  await table.put('markup', JSON.stringify(chapter))
  await table.refresh()
  await search.ask('xyzzy')
  await expect(search.results).toHaveText([chapter.title])
  await search.results.click()
  await expect(search.outcome.locator('.passage')).toHaveText(chapter.body)
  await expect(search.outcome.locator('.passage *')).toHaveText(['xyzzy'])
})
