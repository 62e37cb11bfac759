import { TICKER_TABLES } from '../../packages/server/demo/tables.ts'
import { expect, hold, test } from './fixtures.ts'

test('the page starts on bucket, and equality states its upload before the click', async ({
  page,
  ticker,
}) => {
  const tables = []
  page.on('request', (request) => tables.push(...(/[^/]+(?=\/lookup)/.exec(request.url()) ?? [])))
  expect(await ticker.ask('EL')).toBe('found')
  await expect(ticker.outcome).toContainText('Estée Lauder')
  const stated = /Uploads (\d+)\sMB/.exec(await ticker.root.getByRole('group').textContent())[1]

  // The switch looks up what is in the field, though it was never submitted.
  await ticker.field.fill(' brk.b ')
  await ticker.useEngine('Equality')
  await expect(ticker.root.getByRole('progressbar')).toHaveAttribute('aria-valuetext', /keys/)
  expect(await ticker.settled()).toBe('found')
  await expect(ticker.outcome).toContainText(
    /BRK\.B · Berkshire Hathaway, class B\$\d+\.\d\dSimulated/,
  )
  const uploaded = /keys([\d.]+) MB in/.exec(await ticker.requests.nth(1).textContent())[1]
  expect(Math.round(uploaded)).toBe(Number(stated))
  await expect(ticker.root.locator('.timing')).toContainText('of setup')

  expect(await ticker.ask('NOSUCH')).toBe('absent')
  await expect(ticker.outcome).toContainText('NOSUCH is not in the table')
  await expect(ticker.root.locator('.timing')).not.toContainText('of setup')
  await expect(ticker.root.locator('[data-engine]')).toHaveText([/s · .* KB/, /s · .* MB/])
  const { equality, bucket } = TICKER_TABLES
  expect(tables).toEqual([bucket, equality, equality])
})

test("choosing bucket cancels equality's upload", async ({ page, ticker }) => {
  const held = await hold(page, '**/keys/equality*')
  await ticker.field.fill('AAPL')
  await ticker.useEngine('Equality')
  await expect.poll(() => held.length).toBe(1)
  const cancelled = page.waitForEvent('requestfailed')
  await ticker.useEngine('Bucket')
  expect(await cancelled).toBe(held[0].request())
  expect(await ticker.settled()).toBe('found')
  await expect(ticker.requests.nth(3)).toHaveText(/^Evaluation keys.*cancelled$/)
})

test('a choice with an empty field cancels too', async ({ page, ticker }) => {
  const held = await hold(page, '**/keys/*')
  await ticker.submit('AAPL')
  await expect.poll(() => held.length).toBe(1)
  await ticker.field.clear()
  await Promise.all([page.waitForEvent('requestfailed'), ticker.useEngine('Equality')])
  await expect(ticker.outcome).toHaveAttribute('data-state', 'idle')
})

test('a new ticker cancels the last query, and keeps the upload of keys', async ({
  page,
  ticker,
}) => {
  const [uploads, queries] = [await hold(page, '**/keys/*'), await hold(page, '**/lookup')]
  await ticker.field.fill('AAPL')
  await ticker.button.dblclick()
  await expect.poll(() => uploads.length).toBe(1)
  await ticker.submit('MSFT')
  await uploads[0].continue()
  await expect.poll(() => queries.length).toBe(1)
  await ticker.submit('NVDA')
  await expect.poll(() => queries.length).toBe(2)
  await queries[1].continue()
  await expect(ticker.outcome).toContainText('Nvidia')
  await expect(ticker.requests).toHaveText([
    /^Query.*B in, .*B out$/,
    /^Query.*cancelled$/,
    /^Evaluation keys.*B in$/,
    /^Layout.*B out$/,
  ])
})

test('the ciphertext shown is the one sent, and differs each time', async ({ page, ticker }) => {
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
  await expect(ticker.serverSide).toContainText(/same size as before, and (9\d|100)\.\d%/)
  await expect(ticker.root.locator('.timing')).toContainText(
    /Encrypt\d.*Network\d.*Server\d.*Decrypt\d/,
  )
})

test('prices change on the server, and repeating shows them', async ({ ticker }) => {
  await ticker.ask('BRK.A')
  const price = ticker.outcome.locator('.figure')
  const first = await price.textContent()
  await ticker.root.getByLabel('Repeat').check()
  await expect(price).not.toHaveText(first)
})

test('an answer is shown even if the next repeat has begun', async ({ page, ticker }) => {
  await page.addInitScript(() => {
    window.setInterval = (beat) => (window.beat = beat)
  })
  await page.reload()
  // The slowest link that still keeps the beat: each reply arrives just before one.
  await ticker.serverSide.locator('.hex').evaluate((hex) => {
    new MutationObserver(window.beat).observe(hex, { childList: true })
  })
  await ticker.root.getByLabel('Repeat').check()
  expect(await ticker.ask('AAPL')).toBe('found')
  await expect(ticker.root.getByRole('list')).toHaveAttribute('start', /^([5-9]|\d\d+)$/)
})

test('breached passwords are found, sequences and repeats too', async ({ password }) => {
  for (const text of ['654321', '987654321', '121212', 'aaaaaa', 'Password', '123456']) {
    expect(await password.ask(text)).toBe('found')
    await expect(password.outcome).toContainText('Breached')
  }
  await expect(password.outcome).toContainText('Number 1 in the list')
  await password.root.getByRole('button', { name: 'plum-otter-94' }).click()
  expect(await password.settled()).toBe('absent')
  await expect(password.field).toHaveAttribute('type', 'password')
  await password.root.getByLabel('Show password').check()
  await expect(password.field).toHaveAttribute('type', 'text')
})

test('typing clears a verdict, and one that is still due', async ({ page, password }) => {
  await password.ask('letmein')
  await password.field.press('x')
  await expect(password.outcome).toHaveAttribute('data-state', 'idle')

  const held = await hold(page, '**/lookup')
  await password.submit('letmein')
  await expect.poll(() => held.length).toBe(1)
  await password.field.press('x')
  await expect(password.requests.first()).toContainText('cancelled')
  await expect(password.outcome).toHaveAttribute('data-state', 'idle')
})

test('keys and values stay text', async ({ demo, ticker }) => {
  const name = '<img src=x onerror=alert(1)><b>Bold</b> & Co'
  const row = JSON.stringify({ name, prices: [1, 2], time: 0 })
  await demo.app.blindkv.table(TICKER_TABLES.bucket).put('MARKUP', row)
  await ticker.ask('MARKUP')
  await expect(ticker.outcome).toContainText(name)
  await ticker.ask('<I>X</I>')
  await expect(ticker.outcome).toContainText('<I>X</I> is not in the table')
})
