import { test as base, type Page } from '@playwright/test'
import { searchServer } from '../support/articles.ts'
import { whileServingFruit } from '../support/fruit.ts'
import { BUILT_CLI, BUILT_SDK, inScratchFolder } from '../support/shell.ts'
import { type Site, whileHosting } from '../support/site.ts'

export { expect } from '@playwright/test'

export const test = base.extend<{ site: Site }, { server: string; searchServer: string }>({
  searchServer,

  /** The URL of a server with the tables `fruit` (bucket) and `slow` (equality). */
  server: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads dependencies from the pattern.
    ({}, use) =>
      inScratchFolder((folder) =>
        whileServingFruit(folder, BUILT_CLI, { fruit: 'bucket', slow: 'equality' }, use),
      ),
    { scope: 'worker', timeout: 120_000 },
  ],

  /** A page with a plain module script, which leaves the SDK's exports in `sdk`. */
  // biome-ignore lint/correctness/noEmptyPattern: as above.
  site: ({}, use) =>
    whileHosting(BUILT_SDK, (site) => {
      site.files['/index.html'] = '<script type="module" src="main.js"></script>'
      site.files['/main.js'] = "import * as sdk from './index.js'\nwindow.sdk = sdk"
      return use(site)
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
