import { AxeBuilder } from '@axe-core/playwright'
import { expect, hold, test } from './fixtures.ts'

const SCREENS = [
  { colorScheme: 'light', viewport: { width: 1200, height: 900 } },
  { colorScheme: 'dark', viewport: { width: 320, height: 640 } },
] as const

for (const screen of SCREENS) {
  test.describe(`${screen.colorScheme}, ${screen.viewport.width} pixels wide`, () => {
    test.use({ ...screen, reducedMotion: 'reduce' })

    test('every state passes axe, and fits', async ({ page, ticker, password, search }) => {
      async function audit() {
        expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([])
        const clipped = await page
          .locator('html, .sides > div, .outcome')
          .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).length)
        expect(clipped).toBe(0)
      }
      await audit()

      expect([await ticker.ask('BRK.A'), await password.ask('hunter2')]).toEqual(['found', 'found'])
      await search.ask('south georgia sandwich')
      await search.results.first().click()
      await expect(search.outcome.locator('mark').first()).toBeVisible()
      await audit()

      expect(await ticker.ask('W'.repeat(200))).toBe('absent')
      await page.route('**/lookup', (route) => route.abort())
      expect(await password.ask('hunter2')).toBe('failed')
      await audit()

      await hold(page, '**/lookup*')
      await search.submit('vanilla')
      await password.submit('hunter2')
      await expect(password.outcome).toContainText('Waiting for the server')
      await audit()
    })
  })
}

test.describe('on a phone', () => {
  test.use({ viewport: { width: 375, height: 553 }, hasTouch: true, isMobile: true })

  test('progress and the answer are in view', async ({ page, ticker, password }) => {
    const held = await hold(page, '**/lookup')
    for (const [section, key] of [
      [ticker, 'BRK.A'],
      [password, 'letmein'],
    ]) {
      await section.field.fill(key)
      await section.button.evaluate((button) => button.scrollIntoView({ block: 'end' }))
      await section.button.tap()
      await expect(section.root.getByRole('progressbar')).toBeInViewport({ ratio: 1 })
      await expect.poll(() => held.length).toBe(1)
      await held.pop().continue()
      await section.settled()
      await expect(section.outcome).toBeInViewport({ ratio: 1 })
    }
  })

  test('typing leaves the page still, and a chapter comes into view', async ({ page, search }) => {
    await search.button.evaluate((button) => button.scrollIntoView({ block: 'center' }))
    await search.field.fill('vanilla')
    const scrolled = () => page.evaluate(() => scrollY)
    const before = await scrolled()
    await search.settled()
    expect(await scrolled()).toBe(before)
    await search.results.first().tap()
    await expect(search.outcome.locator('.passage')).toBeInViewport({ ratio: 1 })
  })

  test('every control is 44 pixels each way', async ({ page, password, search }) => {
    await search.ask('vanilla')
    await page.context().setOffline(true)
    await password.ask('letmein')
    const sides = await page
      .locator('button, .key, label:has(input), summary')
      .evaluateAll((all) => all.flatMap((each) => [each.offsetWidth, each.offsetHeight]))
    expect(sides).not.toEqual([])
    expect(Math.min(...sides)).toBeGreaterThanOrEqual(44)
  })
})

test('a keyboard is enough, and the answer is announced', async ({ page, ticker }) => {
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key)
  }
  const toEngine = Array(7).fill('Tab')
  await press('Tab', ...toEngine, 'ArrowRight')
  await expect(ticker.root.getByRole('radio', { name: 'Equality' })).toBeChecked()
  await press('ArrowLeft', ...toEngine.fill('Shift+Tab'), 'k', 'o', 'Enter')
  await expect(ticker.root.getByRole('status')).toHaveText(
    /^KO · Coca-Cola\. \$\d+\.\d\d\. Simulated/,
  )
  await expect(ticker.field).toBeFocused()
})
