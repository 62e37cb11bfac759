// What users install: the packed tarballs, in folders outside the checkout.
import { cpSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test as base, type Page } from '@playwright/test'
import { inScratchFolder, install, ROOT, run, whileServing } from './shell.ts'
import { type Site, whileHosting } from './site.ts'

export { expect } from '@playwright/test'

export const CLI = 'node_modules/.bin/blindkv'
export const FRUIT_CSV = 'name,colour\napple,red\nbanana,yellow\n'

interface Installed {
  tarballs: { client: string; server: string; addon: string }
  /** A project that has installed the server, with Rust out of reach. */
  serverProject: string
  /** That server's URL. It has the tables `fruit` (bucket) and `slow` (equality). */
  server: string
  /** The apps in bundlers/apps, with their tools and the SDK installed. */
  apps: string
}

const shared = { scope: 'worker', timeout: 300_000 } as const

export const test = base.extend<{ site: Site }, Installed>({
  tarballs: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads dependencies from the pattern.
    ({}, use) =>
      inScratchFolder(async (folder) => {
        await run(ROOT, ['node_modules/.bin/tsx', 'scripts/pack.ts', folder])
        const find = (pattern) =>
          join(
            folder,
            readdirSync(folder).find((n) => pattern.test(n)),
          )
        await use({ client: find(/client/), server: find(/server-\d/), addon: find(/server-\D/) })
      }),
    shared,
  ],

  serverProject: [
    ({ tarballs }, use) =>
      inScratchFolder(async (folder) => {
        const noRust = join(folder, 'no-rust')
        mkdirSync(noRust)
        writeFileSync(join(noRust, 'cargo'), '#!/bin/sh\nexit 1\n', { mode: 0o755 })
        await install(folder, [tarballs.server], { PATH: `${noRust}:${process.env.PATH}` })
        await use(folder)
      }),
    shared,
  ],

  server: [
    async ({ serverProject }, use) => {
      writeFileSync(join(serverProject, 'fruit.csv'), FRUIT_CSV)
      const source = ['fruit.csv', '--value', 'colour']
      await run(serverProject, [CLI, 'import', 'fruit', ...source])
      await run(serverProject, [CLI, 'import', 'slow', ...source, '--engine', 'equality'])
      const serve = [CLI, 'serve', '--port', '0', '--rate-limit', '0', '--cors', '*']
      await whileServing(serverProject, serve, use)
    },
    shared,
  ],

  apps: [
    ({ tarballs }, use) =>
      inScratchFolder(async (folder) => {
        cpSync(join(ROOT, 'e2e/bundlers/apps'), folder, { recursive: true })
        await install(folder, ['--ignore-scripts', '--include=dev', tarballs.client])
        await use(folder)
      }),
    shared,
  ],

  /** A page with a plain module script, which leaves the SDK's exports in `sdk`. */
  site: ({ tarballs }, use) =>
    inScratchFolder(async (folder) => {
      await run(folder, ['tar', '-xzf', tarballs.client, '--strip-components=2', 'package/dist'])
      const script = "import * as sdk from './index.js'\nwindow.sdk = sdk"
      writeFileSync(join(folder, 'main.js'), script)
      writeFileSync(join(folder, 'index.html'), '<script type="module" src="main.js"></script>')
      await whileHosting(folder, use)
    }),
})

/** Looks up `apple` with the page's one client, and returns its colour or the error. */
export function lookUpApple(page: Page, server: string, options = {}) {
  return page.evaluate(
    async ([server, options]) => {
      window.client ??= await sdk.connect(server, options)
      const lookup = client.table('fruit').getText('apple')
      return lookup.catch((error) => `${error.code}: ${error.message}`)
    },
    [server, options],
  )
}
