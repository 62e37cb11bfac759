import { element, find, fromTemplate } from './dom.ts'
import { formatBytes, formatTime } from './format.ts'
import type { Exchange } from './trace.ts'

const HEX_BYTES = 32
/** The colours of the bytes 0 and 255. */
const DARKEST = [12, 30, 27]
const LIGHTEST = [111, 220, 196]

function entry(term: string, value: string): HTMLElement {
  return element('div', '', element('dt', '', term), element('dd', '', value))
}

function drawBytes(canvas: HTMLCanvasElement, bytes: Uint8Array): void {
  const image = new ImageData(canvas.width, canvas.height)
  bytes.forEach((byte, index) => {
    const share = (byte / 255) ** 2
    const colour = DARKEST.map((dark, channel) => dark + share * (LIGHTEST[channel] - dark))
    image.data.set([...colour, 255], 4 * index)
  })
  canvas.getContext('2d')?.putImageData(image, 0, 0)
}

function percentDiffering(one: Uint8Array, other: Uint8Array): string {
  let differing = 0
  for (let index = 0; index < one.length; index++) {
    if (one[index] !== other[index]) differing++
  }
  return `${((100 * differing) / one.length).toFixed(1)}%`
}

function describeSetup({ setup }: Exchange): string {
  if (!setup) return ''
  const keys = setup.keyBytes ? `, with ${formatBytes(setup.keyBytes)} of keys uploaded` : ''
  return `Before that, once: ${formatTime(setup.milliseconds)} of setup${keys}.`
}

/** The panel that shows the last lookup as it crossed the network. */
export class ServerSide {
  readonly root = fromTemplate('server-side')
  readonly #noun: string
  #previous?: { readonly key: string; readonly exchange: Exchange }

  /** `noun` is what the page calls a key. */
  constructor(noun: string) {
    this.#noun = noun
  }

  show(key: string, exchange: Exchange | undefined): void {
    const canvas = find<HTMLCanvasElement>(this.root, 'canvas')
    canvas.hidden = !exchange
    find(this.root, '.record').hidden = !exchange
    const empty = find(this.root, '.empty')
    empty.hidden = !!exchange
    empty.textContent = 'The lookup ended before a reply came.'
    if (!exchange) return

    // A request starts with identifiers, and ends with ciphertext.
    const ciphertext = exchange.query.subarray(-canvas.width * canvas.height)
    drawBytes(canvas, ciphertext)
    find(this.root, '.hex').textContent = Array.from(ciphertext.subarray(0, HEX_BYTES), (byte) =>
      byte.toString(16).padStart(2, '0'),
    ).join(' ')
    find(this.root, '.comparison').textContent = this.#compare(key, exchange)
    find(this.root, '.traffic').replaceChildren(
      entry('Query', formatBytes(exchange.query.length)),
      entry('Reply', formatBytes(exchange.replyBytes)),
    )
    this.#showTimes(exchange)
    this.#previous = { key, exchange }
  }

  #compare(key: string, { table, query }: Exchange): string {
    const previous = this.#previous
    if (previous?.exchange.table !== table || previous.exchange.query.length !== query.length) {
      return 'Part of your query, a byte to a square. Ask again and it changes.'
    }
    const differing = percentDiffering(query, previous.exchange.query)
    return previous.key === key
      ? `The same ${this.#noun} as last time, yet ${differing} of the bytes differ.`
      : `Another ${this.#noun}: the same size, and ${differing} of the bytes differ.`
  }

  #showTimes(exchange: Exchange): void {
    const [bars, entries] = [find(this.root, '.timeline'), find(this.root, '.times')]
    bars.replaceChildren()
    entries.replaceChildren()
    for (const [part, time] of Object.entries(exchange.times)) {
      const bar = bars.appendChild(element('div', ''))
      bar.style.flexGrow = String((100 * time) / exchange.milliseconds)
      bar.dataset.part = part
      entries.appendChild(entry(part, formatTime(time))).dataset.part = part
    }
    find(this.root, '.total').textContent = formatTime(exchange.milliseconds)
    find(this.root, '.setup').textContent = describeSetup(exchange)
  }
}
