import type { Put } from '@blindkv/server'
import type { FastifyInstance } from 'fastify'
import { COMPANIES } from './companies.ts'
import { type Quote, TICKER_TABLES } from './tables.ts'

const TICK_MILLISECONDS = 2000
const HISTORY = 24
const LARGEST_STEP = 0.002
const PULL_TO_ANCHOR = 0.02

function nextPrice(price: number, anchor: number): number {
  const step = anchor * LARGEST_STEP * (2 * Math.random() - 1)
  return Math.round(100 * (price + step + PULL_TO_ANCHOR * (anchor - price))) / 100
}

/** Returns a function that moves every price one step, and gives the new rows. */
function simulate(): () => Put[] {
  const histories = COMPANIES.map(([, , anchor]) => [anchor])
  return () =>
    COMPANIES.map(([key, name, anchor], index) => {
      const prices = histories[index]
      while (prices.length <= HISTORY) prices.push(nextPrice(prices[prices.length - 1], anchor))
      prices.shift()
      const quote: Quote = { name, prices, time: Date.now() }
      return { key, value: JSON.stringify(quote) }
    })
}

/** Creates the ticker tables, and keeps their prices moving until the app closes. */
export async function openMarket(app: FastifyInstance): Promise<void> {
  const nextRows = simulate()
  const equality = app.blindkv.table(TICKER_TABLES.equality)
  const bucket = app.blindkv.table(TICKER_TABLES.bucket)
  const opening = nextRows()
  await Promise.all([
    equality.replace(opening, { engine: 'equality', ignoreCase: true }),
    bucket.replace(opening, { engine: 'bucket', ignoreCase: true }),
  ])

  // An equality write encodes its whole partition again, so all the prices go in one batch.
  let writing: Promise<unknown> | undefined
  function tick(): void {
    const rows = nextRows()
    writing = Promise.all([equality.batch(rows), bucket.batch(rows)])
      .catch((error) => app.log.error({ err: error }, 'the prices were not written'))
      .finally(() => {
        writing = undefined
      })
  }
  const timer = setInterval(() => writing ?? tick(), TICK_MILLISECONDS)
  app.addHook('preClose', async () => {
    clearInterval(timer)
    await writing
  })
}
