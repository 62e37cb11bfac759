import { sum } from '@blindkv/shared'
import type { Browser } from '@playwright/test'
import { serve } from '../support/blindkv.ts'
import { longestTask, type Visit, visit, withBrowser } from '../support/browser.ts'
import { type Context, median, type Scenario } from '../support/context.ts'
import { hostSite, sdkFiles, throttle } from '../support/site.ts'
import { folderWith, type Shape, usualShape } from '../support/tables.ts'
import { equalityShape } from './equality.ts'

const HOME_LINK = { downMegabits: 50, upMegabits: 10, roundTripMilliseconds: 40 }

async function medianVisit(browser: Browser, url: string, shape: Shape): Promise<Visit> {
  const visits: Visit[] = []
  for (let run = 0; run < 5; run++) visits.push(await visit(browser, url, shape))
  const of = (field: keyof Visit): number => median(visits.map((each) => each[field]))
  return { first: of('first'), later: of('later'), laterClient: of('laterClient') }
}

/** A virtual machine's first touch of memory counts as CPU time, so this is the best of three. */
async function measureMainThread(context: Context, browser: Browser): Promise<void> {
  const bucket: Shape = { rows: 256, valueBytes: 32, engine: 'bucket' }
  const equality: Shape = { rows: 1, valueBytes: 32, engine: 'equality' }
  const server = await serve(await folderWith(context, bucket, equality), { threads: 2 })
  const site = await hostSite(server.url)
  for (const shape of [bucket, equality]) {
    const times: number[] = []
    while (times.length < 3) times.push(await longestTask(browser, site, shape))
    const name = `${shape.engine}: longest task of the main thread`
    context.record(name, Math.min(...times), 'ms', { atMost: 50 })
  }
  await server.program.stop()
}

async function measure(context: Context, browser: Browser): Promise<void> {
  const size = sum([...sdkFiles().values()].map((file) => file.length))
  context.record('SDK with Brotli', size / 1e3, 'kB', { atMost: 400 })
  await measureMainThread(context, browser)

  const shape = usualShape(context)
  const server = await serve(await folderWith(context, shape), { threads: 2 })
  const site = await hostSite(server.url)
  const near = await medianVisit(browser, site, shape)
  context.record('bucket: first lookup', near.first, 'ms', { atMost: 400 })
  context.record('bucket: client time, later', near.laterClient, 'ms', { atMost: 12 })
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

export const browser: Scenario = (context) => withBrowser((instance) => measure(context, instance))
