import { randomInt } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type * as Sdk from '@blindkv/client-wasm'
import { sum } from '@blindkv/shared'
import { type Browser, chromium } from '@playwright/test'
import { findChromium } from '../../scripts/find-chromium.ts'
import { serve } from '../support/blindkv.ts'
import { type Context, median, type Scenario } from '../support/context.ts'
import { hostSite, sdkFiles, throttle } from '../support/site.ts'
import { checkValue, folderWith, keyOf, nameOf, type Shape, usualShape } from '../support/tables.ts'
import { equalityShape } from './equality.ts'

const HOME_LINK = { downMegabits: 50, upMegabits: 10, roundTripMilliseconds: 40 }
const LOOKUPS = 6
/** Each visit has a new profile and window, which keep Chromium busy after the page has loaded. */
const SETTLING_MILLISECONDS = 1000

interface PageLookup {
  readonly text: string | undefined
  readonly total: number
  readonly request: number
}

interface Visit {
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
async function visit(browser: Browser, url: string, shape: Shape, pause = 0): Promise<Visit> {
  const indices = Array.from({ length: LOOKUPS }, () => randomInt(shape.rows))
  const page = await browser.newPage()
  await page.goto(url)
  await sleep(pause)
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

async function medianVisit(browser: Browser, url: string, shape: Shape, pause = 0): Promise<Visit> {
  const visits: Visit[] = []
  for (let run = 0; run < 5; run++) visits.push(await visit(browser, url, shape, pause))
  const of = (field: keyof Visit): number => median(visits.map((each) => each[field]))
  return { first: of('first'), later: of('later'), laterClient: of('laterClient') }
}

async function measure(context: Context, browser: Browser): Promise<void> {
  const size = sum([...sdkFiles().values()].map((file) => file.length))
  context.record('SDK with Brotli', size / 1e3, 'kB', { atMost: 400 })

  const shape = usualShape(context)
  const server = await serve(await folderWith(context, shape), { threads: 2 })
  const site = await hostSite(server.url)
  const near = await medianVisit(browser, site, shape)
  context.record('bucket: first lookup', near.first, 'ms', { atMost: 500 })
  context.record('bucket: client time, later', near.laterClient, 'ms', { atMost: 10 })
  const settled = await medianVisit(browser, site, shape, SETTLING_MILLISECONDS)
  context.record('bucket: first lookup, in an idle browser', settled.first, 'ms')
  const far = await medianVisit(browser, await throttle(site, HOME_LINK), shape)
  context.record('bucket, throttled link: first lookup', far.first, 'ms', { atMost: 1500 })
  context.record('bucket, throttled link: later lookups', far.later, 'ms', { atMost: 150 })
  await server.program.stop()

  const exact = equalityShape(context)
  const { url } = await serve(await folderWith(context, exact), { threads: 2 })
  const slow = await visit(browser, await hostSite(url), exact)
  context.record('equality: first lookup', slow.first / 1000, 's', { atMost: 6 })
  context.record('equality: client time, later', slow.laterClient, 'ms', { atMost: 150 })
}

export const browser: Scenario = async (context) => {
  const instance = await chromium.launch({ executablePath: findChromium() })
  await measure(context, instance).finally(() => instance.close())
}
