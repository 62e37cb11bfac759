/** The SDK in Chromium. */
import { randomInt } from 'node:crypto'
import type * as Sdk from '@blindkv/client-wasm'
import { type Browser, chromium } from '@playwright/test'
import { launchOptions } from '../../scripts/chromium.ts'
import { median } from './context.ts'
import { checkValue, keyOf, nameOf, type Shape } from './tables.ts'

const LOOKUPS = 6

interface PageLookup {
  readonly text: string | undefined
  readonly total: number
  readonly request: number
}

export interface Visit {
  /** From before the SDK is fetched until the first value. */
  readonly first: number
  readonly later: number
  /** A later lookup's time outside its request. */
  readonly laterClient: number
}

/** Runs in the page. */
async function lookUp([sdkUrl, name, keys]: readonly [string, string, string[]]): Promise<
  PageLookup[]
> {
  const lookups: PageLookup[] = []
  let start = performance.now()
  const { connect }: typeof Sdk = await import(sdkUrl)
  const table = (await connect(new URL(sdkUrl).origin)).table(name)
  for (const key of keys) {
    const events: Sdk.LookupProgress[] = []
    const text = await table.getText(key, { onProgress: events.push.bind(events) })
    const request = events.findLast((event) => event.stage === 'request')?.milliseconds ?? 0
    lookups.push({ text, total: performance.now() - start, request })
    // A person does not ask again at once.
    await new Promise((resolve) => setTimeout(resolve, 200))
    start = performance.now()
  }
  return lookups
}

/** A new visitor: nothing cached, and no keys. */
export async function visit(browser: Browser, url: string, shape: Shape): Promise<Visit> {
  const indices = Array.from({ length: LOOKUPS }, () => randomInt(shape.rows))
  const page = await browser.newPage()
  await page.goto(url)
  const plan = [`${url}/index.js`, nameOf(shape), indices.map(keyOf)] as const
  const lookups = await page.evaluate(lookUp, plan)
  await page.close()
  for (const [position, { text }] of lookups.entries()) checkValue(shape, indices[position], text)
  const [first, ...later] = lookups
  return {
    first: first.total,
    later: median(later.map(({ total }) => total)),
    laterClient: median(later.map(({ total, request }) => total - request)),
  }
}

export async function withBrowser(work: (browser: Browser) => Promise<void>): Promise<void> {
  const browser = await chromium.launch(launchOptions())
  await work(browser).finally(() => browser.close())
}
