import { TICKER_TABLES } from '../../packages/server/demo/tables.ts'
import { damageReplies, expect, test } from './fixtures.ts'

test('a ticker is found on the equality engine, then compared on the bucket engine', async ({
  page,
  ticker,
}) => {
  const tables = []
  page.on('request', (request) => tables.push(...(/[^/]+(?=\/lookup)/.exec(request.url()) ?? [])))
  await ticker.submit(' brk.b ')
  const bar = ticker.root.getByRole('progressbar')
  await expect(bar).toBeVisible()
  await expect(bar).toHaveAttribute('aria-valuetext', /keys/)
  expect(await ticker.settled()).toBe('found')
  await expect(ticker.outcome).toContainText(
    /BRK\.B · Berkshire Hathaway, class B\$\d+\.\d\dSimulated/,
  )
  await expect(ticker.serverSide).toContainText(/Query[\d.]+ MB.*with [\d.]+ MB of keys/s)

  expect(await ticker.ask('NOSUCH')).toBe('absent')
  await expect(ticker.outcome).toContainText('NOSUCH is not in the table')
  await expect(ticker.serverSide).not.toContainText('setup')

  expect(await ticker.ask('EL')).toBe('found')
  await ticker.useEngine('Bucket')
  await expect(ticker.serverSide).toContainText(/Query[\d.]+ KB/)
  await expect(ticker.outcome).toContainText('Estée Lauder')
  await expect(ticker.root.locator('[data-engine]')).toHaveText([/s · .* MB/, /s · .* KB/])
  const { equality, bucket } = TICKER_TABLES
  expect(tables).toEqual([equality, equality, equality, bucket])
})

test('the ciphertext shown is the one sent, and differs each time', async ({ page, ticker }) => {
  await ticker.useEngine('Bucket')
  const shown = []
  for (let round = 0; round < 2; round++) {
    const request = page.waitForRequest('**/lookup')
    await ticker.ask('AAPL')
    const hex = (await ticker.serverSide.locator('.hex').textContent()).replaceAll(' ', '')
    expect(hex).toHaveLength(64)
    expect((await request).postDataBuffer().toString('hex')).toContain(hex)
    shown.push(hex)
  }
  expect(shown[0]).not.toBe(shown[1])
  await expect(ticker.serverSide).toContainText(/same ticker as last time, yet 99\.\d%/)
  await expect(ticker.serverSide).toContainText(/Encrypt\d.*Network\d.*Server\d.*Decrypt\d/)
})

test('prices change on the server, and repeating shows them', async ({ ticker }) => {
  await ticker.useEngine('Bucket')
  await ticker.ask('BRK.A')
  const price = ticker.outcome.locator('.figure')
  const first = await price.textContent()
  await ticker.root.getByLabel('Repeat').check()
  await expect(price).not.toHaveText(first)
})

test('passwords are ranked, whatever their letter case', async ({ password }) => {
  for (const [text, rank] of [
    ['123456', 'Rank 1'],
    ['PassWord', 'Rank 2'],
  ]) {
    expect(await password.ask(text)).toBe('found')
    await expect(password.outcome.locator('.figure')).toHaveText(rank)
  }
  await password.root.getByRole('button', { name: 'plum-otter-94' }).click()
  expect(await password.settled()).toBe('absent')
  await expect(password.field).toHaveAttribute('type', 'password')
  await password.root.getByLabel('Show password').check()
  await expect(password.field).toHaveAttribute('type', 'text')
})

test('keys and values stay text', async ({ demo, ticker }) => {
  const name = '<img src=x onerror=alert(1)><b>Bold</b> & Co'
  const row = JSON.stringify({ name, prices: [1, 2], time: 0 })
  await demo.app.blindkv.table(TICKER_TABLES.bucket).put('MARKUP', row)
  await ticker.useEngine('Bucket')
  await ticker.ask('MARKUP')
  await expect(ticker.outcome).toContainText(name)
  await ticker.ask('<I>X</I>')
  await expect(ticker.outcome).toContainText('<I>X</I> is not in the table')
})

test('a failure never reads as absent, and the next lookup works', async ({ page, password }) => {
  await page.context().setOffline(true)
  expect(await password.ask('letmein')).toBe('failed')
  await page.context().setOffline(false)

  await damageReplies(page)
  expect(await password.ask('plum-otter-94')).toBe('failed')
  await expect(password.outcome).toContainText('BAD_REPLY')

  await page.unrouteAll()
  expect(await password.ask('letmein')).toBe('found')
})

test('of questions asked during a lookup, the last is answered', async ({ page, ticker }) => {
  await ticker.useEngine('Bucket')
  const held = []
  await page.route('**/lookup', (route) => held.push(route))
  for (const key of ['AAPL', 'MSFT', 'NVDA']) await ticker.submit(key)
  for (const count of [1, 2]) {
    await expect.poll(() => held.length).toBe(count)
    await held[count - 1].continue()
  }
  await ticker.settled()
  await expect(ticker.outcome).toContainText('Nvidia')
  expect(held).toHaveLength(2)
})
