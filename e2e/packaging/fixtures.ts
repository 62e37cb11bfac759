// What users install: the packed tarballs, in folders outside the checkout.
import { cpSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test as base } from '@playwright/test'
import { searchServer } from '../support/articles.ts'
import { whileServingFruit } from '../support/fruit.ts'
import { inScratchFolder, install, ROOT, run } from '../support/shell.ts'

export { expect } from '@playwright/test'

export const CLI = 'node_modules/.bin/blindkv'

interface Installed {
  tarballs: { client: string; server: string; addon: string }
  /** A project that has installed the server, with Rust out of reach. */
  serverProject: string
  /** That server's URL. It has the table `fruit`. */
  server: string
  searchServer: string
  /** The apps in ./apps, with their tools and the SDK installed. */
  apps: string
}

const shared = { scope: 'worker', timeout: 300_000 } as const

export const test = base.extend<object, Installed>({
  searchServer,

  tarballs: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads dependencies from the pattern.
    ({}, use) =>
      inScratchFolder(async (folder) => {
        await run(ROOT, ['node', 'scripts/pack.ts', folder])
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
    ({ serverProject }, use) => whileServingFruit(serverProject, [CLI], { fruit: 'bucket' }, use),
    shared,
  ],

  apps: [
    ({ tarballs }, use) =>
      inScratchFolder(async (folder) => {
        cpSync(join(ROOT, 'e2e/packaging/apps'), folder, { recursive: true })
        await install(folder, ['--ignore-scripts', '--include=dev', tarballs.client])
        await use(folder)
      }),
    shared,
  ],
})
