import { PASSWORD_TABLE } from '../../packages/server/demo/tables.ts'
import { damageReplies, expect, hold, section, test } from './fixtures.ts'

const refuseOnce = (page, response) =>
  page.route('**/lookup', (route) => route.fulfill(response), { times: 1 })

test('a failure is worded for a visitor, and the next lookup works', async ({ page, password }) => {
  async function expectFailure(words, code) {
    expect(await password.ask('plum-otter-94')).toBe('failed')
    await expect(password.outcome.locator('.headline')).toHaveText(words)
    await expect(password.root.getByRole('status')).not.toContainText(code)
    const details = password.outcome.getByText(code)
    await expect(details).toBeHidden()
    await password.outcome.getByText('Details').click()
    await expect(details).toBeVisible()
    await password.outcome.getByText('Details').click()
  }
  await page.route('**/keys/*', (route) => route.abort(), { times: 1 })
  await expectFailure('The server is out of reach', 'NETWORK_ERROR')

  await refuseOnce(page, { status: 502 })
  await expectFailure('The server cannot answer now', 'SERVER_UNREACHABLE')
  await expect(password.requests.first()).toContainText('refused (502)')

  await refuseOnce(page, { status: 429 })
  await expectFailure('Too many lookups', 'RATE_LIMITED')

  await damageReplies(page)
  await expectFailure('The reply was damaged', 'BAD_REPLY')

  await page.unrouteAll()
  expect(await password.ask('letmein')).toBe('found')
})

test('a refusal that the SDK gets over is listed, and its wait is shown', async ({
  page,
  password,
}) => {
  const [answered, refused] = [/^Query.*out$/, new RegExp(`^Query to ${PASSWORD_TABLE}refused`)]
  await refuseOnce(page, { status: 429, headers: { 'retry-after': '2' } })
  await password.submit('letmein')
  await expect(password.outcome).toContainText(/Too many lookups.*Asking again in \d s/s)
  expect(await password.settled()).toBe('found')
  await expect(password.requests).toHaveText([answered, refused, /keys/, /^Layout/])

  await refuseOnce(page, { status: 410, json: { code: 'UNKNOWN_EVALUATION_KEYS' } })
  expect(await password.ask('letmein')).toBe('found')
  await expect(password.requests).toHaveText([answered, /keys/, refused, answered, refused])
})

test("a second tab says that it waits for the first one's keys", async ({
  page,
  demo,
  password,
}) => {
  const held = await hold(page, '**/keys/*')
  await password.submit('letmein')
  await expect.poll(() => held.length).toBe(1)
  const tab = await page.context().newPage()
  await tab.goto(demo.url)
  const other = section(tab, 'Look up a stock', 'Ticker')
  await other.submit('AAPL')
  await expect(other.outcome).toContainText('Waiting for another tab')
  await held[0].continue()
  expect([await password.settled(), await other.settled()]).toEqual(['found', 'found'])
})
