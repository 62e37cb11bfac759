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

/** Runs in the page. */
async function lookUpMany([sdkUrl, name, keys]: readonly [string, string, string[]]): Promise<
  (string | undefined)[]
> {
  performance.mark('main thread')
  const { connect }: typeof Sdk = await import(sdkUrl)
  // A listener makes the SDK copy bodies, which is more work for this thread.
  const client = await connect(new URL(sdkUrl).origin, { onProgress() {} })
  const values = await client.table(name).getMany(keys)
  return values.map((value) => value && new TextDecoder().decode(value))
}

interface TraceEvent {
  readonly name: string
  readonly pid: number
  readonly tid: number
  /** Microseconds of the thread's own CPU time, which other programs do not stretch. */
  readonly tdur?: number
}

/** The milliseconds of the main thread's longest task, while a new visitor asks for every row. */
export async function longestTask(browser: Browser, url: string, shape: Shape): Promise<number> {
  const page = await browser.newPage()
  await page.goto(url)
  await browser.startTracing(page, { categories: ['toplevel', 'blink.user_timing'] })
  const keys = Array.from({ length: shape.rows }, (_, index) => keyOf(index))
  const texts = await page.evaluate(lookUpMany, [`${url}/index.js`, nameOf(shape), keys] as const)
  const events: TraceEvent[] = JSON.parse(String(await browser.stopTracing())).traceEvents
  await page.close()
  for (const [index, text] of texts.entries()) checkValue(shape, index, text)
  const mark = events.find(({ name }) => name === 'main thread')
  const tasks = events.filter(({ pid, tid, tdur }) => tdur && pid === mark?.pid && tid === mark.tid)
  if (tasks.length === 0) throw new Error('the trace holds no task of the main thread')
  return Math.max(...tasks.map(({ tdur = 0 }) => tdur)) / 1000
}

export async function withBrowser(work: (browser: Browser) => Promise<void>): Promise<void> {
  const browser = await chromium.launch(launchOptions())
  await work(browser).finally(() => browser.close())
}
