import { element, find, fromTemplate } from './dom.ts'
import { formatTime } from './format.ts'
import type { Exchange } from './trace.ts'

/** The strip that shows where the last lookup's time went. */
export class Timing {
  readonly root = fromTemplate('timing')

  show(exchange: Exchange | undefined): void {
    this.root.hidden = !exchange
    if (!exchange) return
    const { times, milliseconds, setupMilliseconds } = exchange
    const [bars, entries] = [find(this.root, '.timeline'), find(this.root, '.times')]
    bars.replaceChildren()
    entries.replaceChildren()
    for (const [part, time] of Object.entries(times)) {
      const bar = bars.appendChild(element('div', ''))
      bar.style.flexGrow = String((100 * time) / milliseconds)
      bar.dataset.part = part
      const entry = element('div', '', element('dt', '', part), element('dd', '', formatTime(time)))
      entries.appendChild(entry).dataset.part = part
    }
    const setup = setupMilliseconds ? `, after ${formatTime(setupMilliseconds)} of setup` : ''
    find(this.root, '.total').textContent = formatTime(milliseconds) + setup
  }
}
