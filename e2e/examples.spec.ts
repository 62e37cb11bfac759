// The examples as their README runs them, on the built packages, in a folder of their own.
import { join } from 'node:path'
import { expect, test } from '@playwright/test'
import { BUILT_CLI, inScratchFolder, ROOT, run, whileServing } from './support/shell.ts'

const example = (path: string) => join(ROOT, 'examples', path)
const serve = (folder: string, path: string, use: (url: string) => Promise<unknown>) =>
  whileServing(folder, [process.execPath, example(path)], use, { PORT: '0' })

const signUpTest = test.extend({
  site: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads dependencies from the pattern.
    ({}, use) =>
      inScratchFolder(async (folder) => {
        const source = [example('sign-up/breached.txt'), '--format', 'hibp']
        await run(folder, [...BUILT_CLI, 'import', 'passwords', ...source])
        await serve(folder, 'sign-up/server.ts', use)
      }),
    { scope: 'worker', timeout: 120_000 },
  ],

  form: async ({ page, site }, use) => {
    const posted = []
    page.on('request', (request) => {
      if (!request.url().includes('/sign-up')) return
      posted.push(new URLSearchParams(request.postData()).get('password'))
    })
    const field = page.getByLabel('Password')
    const button = page.getByRole('button', { name: 'Create account' })
    await use({
      field,
      button,
      posted,
      verdict: page.getByRole('status'),
      async open(password, options) {
        await page.goto(site, options)
        await page.getByLabel('Email').fill('ada@example.com')
        await field.fill(password)
      },
      /** One press signs up with a good password, which is all that was ever posted. */
      async finish() {
        await field.fill(GOOD)
        await button.click()
        await expect(page.getByText('Welcome, ada@example.com')).toBeVisible()
        expect(posted).toEqual([GOOD])
      },
    })
  },
})

const GOOD = 'plum-otter-94'
const REFUSAL = 'has leaked (times seen: 17)'

/** Keeps matching requests waiting until the returned function is called. */
async function delay(page, pattern) {
  const { promise, resolve } = Promise.withResolvers()
  await page.route(pattern, (route) => promise.then(() => route.continue()))
  return resolve
}

const PRESSES = {
  'Enter, twice': async ({ field, verdict }) => {
    await field.press('Enter')
    await expect(verdict).toContainText(REFUSAL)
    await field.press('Enter')
  },
  'a second click': async ({ button, verdict }) => {
    await button.click()
    await expect(verdict).toContainText(REFUSAL)
    await button.click()
  },
  'a double click': ({ button }) => button.dblclick({ delay: 100 }),
  'one slow click': ({ button }) => button.click({ delay: 1500 }),
}

for (const [name, press] of Object.entries(PRESSES)) {
  signUpTest(`sign-up refuses a breached password on ${name}`, async ({ form }) => {
    // Once keys are made, a check ends between two clicks, or within one.
    await form.open('letmein')
    await form.field.press('Enter')
    await expect(form.verdict).toContainText('times seen: 400')
    await form.field.fill('hunter2')
    await press(form)
    await expect(form.verdict).toContainText(REFUSAL)
    await form.finish()
  })
}

signUpTest('sign-up posts nothing before the SDK has loaded', async ({ page, form }) => {
  const release = await delay(page, '**/sdk/index.js')
  await form.open('hunter2', { waitUntil: 'commit' })
  await form.field.press('Enter')
  await form.button.click({ force: true })
  // As a password manager does.
  await form.field.evaluate((field) => field.form.submit())
  await expect(form.verdict).toContainText('Loading')
  release()
  await form.button.click()
  await expect(form.verdict).toContainText(REFUSAL)
  await form.finish()
})

for (const broken of ['lookup', 'seal.wasm']) {
  signUpTest(`sign-up checks again when asked, after ${broken} failed`, async ({ page, form }) => {
    let attempts = 0
    await page.route(`**/${broken}`, (route) => {
      attempts++
      return route.abort()
    })
    await form.open('hunter2')
    for (const presses of [1, 2]) {
      await form.button.click()
      await expect(form.verdict).toContainText(/could not check.*try again/)
      expect(attempts).toBe(presses)
    }
    await page.unrouteAll()
    await form.button.click()
    await expect(form.verdict).toContainText(REFUSAL)
    await form.finish()
  })
}

signUpTest('sign-up says when the server makes it wait', async ({ page, form }) => {
  const refusal = { status: 429, headers: { 'retry-after': '2' } }
  await page.route('**/lookup', (route) => route.fulfill(refusal), { times: 1 })
  await form.open('hunter2')
  await form.button.click()
  await expect(form.verdict).toContainText('Still checking')
  await expect(form.verdict).toContainText(REFUSAL)
})

signUpTest('a verdict is only ever for the password in the field', async ({ page, form }) => {
  await form.open('hunter2')
  await form.button.click()
  await expect(form.verdict).toContainText(REFUSAL)
  await form.field.press('x')
  await expect(form.verdict).toBeEmpty()

  // A good password's check must not let through one that replaced it, typed or set by a script.
  const setSilently = (field) => (field.value = 'hunter2')
  const edits = [(field) => field.fill('hunter2'), (field) => field.evaluate(setSilently)]
  for (const edit of edits) {
    const release = await delay(page, '**/lookup')
    await form.field.fill(GOOD)
    await Promise.all([page.waitForRequest('**/lookup'), form.button.click()])
    await edit(form.field)
    release()
    await expect(form.verdict).toBeEmpty()
  }
  await form.finish()
})

signUpTest('a double click signs up once', async ({ page, form }) => {
  const release = await delay(page, '**/sign-up')
  await form.open(GOOD)
  const { x, y } = await form.button.boundingBox()
  await Promise.all([
    page.waitForRequest('**/sign-up'),
    form.button.dblclick({ noWaitAfter: true }),
  ])
  await page.mouse.click(x + 5, y + 5)
  release()
  await expect(page.getByText('Welcome, ada@example.com')).toBeVisible()
  expect(form.posted).toEqual([GOOD])
})

signUpTest('a sign-up that fails says so, and can be tried again', async ({ page, form }) => {
  await page.route('**/sign-up', (route) => route.fulfill({ status: 502 }), { times: 1 })
  await form.open(GOOD)
  await form.button.click()
  await expect(form.verdict).toContainText(/could not create.*try again/)
  expect(form.posted.splice(0)).toEqual([GOOD])
  await form.finish()
})

test("the plugin works behind an app's own sign-in, and keeps its writes", ({ request }) =>
  inScratchFolder(async (folder) => {
    const lookUp = (url, key) =>
      run(folder, [process.execPath, example('fastify-app/client.ts'), key, url])

    await serve(folder, 'fastify-app/server.ts', async (url) => {
      const put = (session) =>
        request.put(`${url}/stock/aspirin`, {
          headers: { 'x-session': session },
          data: { packs: 3 },
        })
      expect(await (await request.get(url)).json()).toEqual({ app: 'pharmacy' })
      expect((await request.get(`${url}/private/v1/tables/stock`)).status()).toBe(401)
      expect(await lookUp(url, 'Insulin')).toBe('Packs in stock: 12\n')
      expect((await put('reader-session')).status()).toBe(403)
      expect(await lookUp(url, 'aspirin')).toBe('Not stocked\n')
      expect((await put('editor-session')).status()).toBe(200)
    })
    await serve(folder, 'fastify-app/server.ts', async (url) => {
      expect(await lookUp(url, 'aspirin')).toBe('Packs in stock: 3\n')
    })
  }))
