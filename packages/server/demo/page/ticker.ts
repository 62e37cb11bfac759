import type { Client, Table } from '@blindkv/client-wasm'
import { type Quote, TICKER_TABLES } from '../tables.ts'
import { element, find } from './dom.ts'
import { onSubmit } from './form.ts'
import { formatBytes, formatTime } from './format.ts'
import type { Outcome } from './outcome.ts'
import { Panel } from './panel.ts'

type Engine = keyof typeof TICKER_TABLES

const REPEAT_MILLISECONDS = 3000
const SVG = 'http://www.w3.org/2000/svg'
const dollars = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD' })

function sparkline(prices: readonly number[]): SVGElement {
  const [low, high] = [Math.min(...prices), Math.max(...prices)]
  const points = prices.map((price, index) => `${index},${(high - price) / (high - low || 1)}`)
  const line = document.createElementNS(SVG, 'polyline')
  line.setAttribute('points', points.join(' '))
  line.setAttribute('vector-effect', 'non-scaling-stroke')
  const chart = document.createElementNS(SVG, 'svg')
  chart.setAttribute('viewBox', `0 0 ${prices.length - 1} 1`)
  chart.setAttribute('preserveAspectRatio', 'none')
  chart.ariaHidden = 'true'
  chart.append(line)
  return chart
}

function found(ticker: string, { name, prices, time }: Quote): Outcome {
  const price = element('p', 'figure', dollars.format(prices[prices.length - 1]))
  const content = [
    element('p', '', element('b', '', ticker), ` · ${name}`),
    element('div', 'quote', price, sparkline(prices)),
    element('p', 'note', `Simulated price, set at ${new Date(time).toLocaleTimeString()}`),
  ]
  return { state: 'found', content }
}

function absent(ticker: string): Outcome {
  const content = [
    element('p', 'headline', `${ticker} is not in the table`),
    element('p', 'note', 'To the server, a miss looks like any other lookup.'),
  ]
  return { state: 'absent', content }
}

export function mountTicker(section: HTMLElement, clients: Record<Engine, Client>): void {
  const panel = new Panel(section)
  const tables: Record<Engine, Table> = {
    bucket: clients.bucket.table(TICKER_TABLES.bucket),
    equality: clients.equality.table(TICKER_TABLES.equality),
  }

  function ask(text: string): void {
    const ticker = text.trim().toUpperCase()
    const engine = find<HTMLInputElement>(section, '[name=engine]:checked').value as Engine
    const table = tables[engine]
    panel.ask({
      table,
      lookUp: (options) => table.getJson<Quote>(ticker, options),
      describe: (quote) => (quote === undefined ? absent(ticker) : found(ticker, quote)),
      onExchange({ milliseconds, bytes }) {
        const cost = `${formatTime(milliseconds)} · ${formatBytes(bytes)}`
        find(section, `[data-engine=${engine}]`).textContent = cost
      },
    })
  }

  onSubmit(section, ask)
  const field = find<HTMLInputElement>(section, '.key')
  find(section, 'fieldset').addEventListener('change', () => {
    if (field.validity.valid) ask(field.value)
    else panel.stop()
  })

  // The timer ignores results. If it stopped at a miss or a failure, the server would see that.
  const repeat = find<HTMLInputElement>(section, '.repeat')
  setInterval(() => repeat.checked && panel.repeat(), REPEAT_MILLISECONDS)
}
