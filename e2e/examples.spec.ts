// The examples as their README runs them, on the built packages, in a folder of their own.
import { join } from 'node:path'
import { expect, test } from '@playwright/test'
import { inScratchFolder, ROOT, run, whileServing } from './support/shell.ts'

const program = (name: string) => join(ROOT, 'node_modules/.bin', name)
const example = (path: string) => join(ROOT, 'examples', path)
const serve = (folder: string, path: string, use: (url: string) => Promise<unknown>) =>
  whileServing(folder, [program('tsx'), example(path)], use, { PORT: '0' })

test('the sign-up form warns of a breached password before it is sent', ({ page }) =>
  inScratchFolder(async (folder) => {
    const source = [example('sign-up/breached.txt'), '--format', 'hibp']
    await run(folder, [program('blindkv'), 'import', 'passwords', ...source])
    await serve(folder, 'sign-up/server.ts', async (url) => {
      await page.goto(url)
      await page.getByLabel('Email').fill('ada@example.com')
      const field = page.getByLabel('Password')
      const verdict = page.getByRole('status')

      await field.fill('hunter2')
      await field.press('Enter')
      await expect(verdict).toContainText('has leaked (times seen: 17)')

      await page.route('**/lookup', (route) => route.abort(), { times: 1 })
      await field.fill('letmein')
      await field.blur()
      await expect(verdict).toContainText('could not check')

      await field.fill('plum-otter-94')
      await field.blur()
      await expect(verdict).toContainText('in no breach')
      await page.getByRole('button', { name: 'Create account' }).click()
      await expect(page.getByText('Welcome, ada@example.com')).toBeVisible()
    })
  }))

test("the plugin works behind an app's own sign-in, and keeps its writes", ({ request }) =>
  inScratchFolder(async (folder) => {
    const lookUp = (url, key) =>
      run(folder, [program('tsx'), example('fastify-app/client.ts'), key, url])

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
