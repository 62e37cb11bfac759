import { AxeBuilder } from '@axe-core/playwright'
import { expect, test } from './fixtures.ts'

const SCREENS = [
  { colorScheme: 'light', viewport: { width: 1200, height: 900 } },
  { colorScheme: 'dark', viewport: { width: 320, height: 640 } },
] as const

for (const screen of SCREENS) {
  test.describe(`${screen.colorScheme}, ${screen.viewport.width} pixels wide`, () => {
    test.use({ ...screen, reducedMotion: 'reduce' })

    test('every state passes axe, and fits', async ({ page, ticker, password }) => {
      async function audit() {
        expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([])
        const clipped = await page
          .locator('html, .sides > div, .outcome')
          .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).length)
        expect(clipped).toBe(0)
      }
      await audit()

      await ticker.useEngine('Bucket')
      expect([await ticker.ask('BRK.A'), await password.ask('hunter2')]).toEqual(['found', 'found'])
      await audit()

      expect(await ticker.ask('W'.repeat(200))).toBe('absent')
      await page.route('**/lookup', (route) => route.abort())
      expect(await password.ask('hunter2')).toBe('failed')
      await audit()

      await page.route('**/lookup', () => {})
      await password.submit('hunter2')
      await expect(password.outcome).toContainText('Waiting for the server')
      await audit()
    })
  })
}

test('a keyboard is enough, and the answer is announced', async ({ page, ticker }) => {
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key)
  }
  const toEngine = Array(7).fill('Tab')
  await press('Tab', ...toEngine, 'ArrowRight')
  await expect(ticker.root.getByRole('radio', { name: 'Bucket' })).toBeChecked()
  await press(...toEngine.fill('Shift+Tab'), 'k', 'o', 'Enter')
  await expect(ticker.root.getByRole('status')).toHaveText(
    /^KO · Coca-Cola\. \$\d+\.\d\d\. Simulated/,
  )
  await expect(ticker.field).toBeFocused()
})
