import { SingleBar } from 'cli-progress'
import { formatBytes } from './printing.ts'

const REDRAW_MILLISECONDS = 100

/** One bar at a time on standard error, if that is a terminal. */
export class Progress {
  #bar: SingleBar | undefined
  #label = ''
  #drawnAt = 0

  /** Without a total there is no bar, only a count of bytes. */
  show(label: string, bytes: number, total?: number): void {
    if (!process.stderr.isTTY) return
    const amount = formatBytes(bytes)
    if (label !== this.#label) {
      this.stop()
      this.#label = label
      const format = total ? `${label} [{bar}] {percentage}% {amount}` : `${label} {amount}`
      this.#bar = new SingleBar({ format, clearOnComplete: true, linewrap: true })
      this.#bar.start(total ?? Number.POSITIVE_INFINITY, bytes, { amount })
    }
    this.#bar?.update(bytes, { amount })
    // The bar's own timer does not run during synchronous work.
    if (performance.now() - this.#drawnAt < REDRAW_MILLISECONDS) return
    this.#drawnAt = performance.now()
    this.#bar?.render()
  }

  /** Passes bytes on, and shows how many. */
  async *track(label: string, pieces: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    let bytes = 0
    try {
      for await (const piece of pieces) {
        bytes += piece.length
        this.show(label, bytes)
        yield piece
      }
    } finally {
      this.stop()
    }
  }

  stop(): void {
    this.#bar?.stop()
    this.#bar = undefined
    this.#label = ''
  }
}
