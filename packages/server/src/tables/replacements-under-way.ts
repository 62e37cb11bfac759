import { shuttingDown } from '../errors.ts'
import type { RowChunk } from '../rows/chunk.ts'
import type { Chunks } from '../rows/streams.ts'

/** Replacements whose rows come from Node code. One left open would keep the process alive. */
export class Replacements {
  readonly #running = new Set<Promise<unknown>>()
  readonly #waiting = new Set<(reason: Error) => void>()
  #stopped = false

  async run<T>(
    source: AsyncIterator<RowChunk>,
    replace: (chunks: Chunks) => Promise<T>,
  ): Promise<T> {
    const running = replace(this.#untilStopped(source))
    this.#running.add(running)
    return running.finally(() => this.#running.delete(running))
  }

  /** Fails those that still wait for rows, and lets the others finish. */
  async stop(): Promise<void> {
    this.#stopped = true
    for (const fail of this.#waiting) fail(shuttingDown())
    await Promise.allSettled(this.#running)
  }

  async *#untilStopped(source: AsyncIterator<RowChunk>): AsyncGenerator<RowChunk> {
    try {
      for (let step = await this.#next(source); !step.done; step = await this.#next(source)) {
        yield step.value
      }
    } finally {
      // A source that is silent would not answer this either, so it is not awaited.
      source.return?.().catch(() => {})
    }
  }

  #next(source: AsyncIterator<RowChunk>): Promise<IteratorResult<RowChunk>> {
    return new Promise((resolve, reject) => {
      if (this.#stopped) throw shuttingDown()
      this.#waiting.add(reject)
      source
        .next()
        .then(resolve, reject)
        .finally(() => this.#waiting.delete(reject))
    })
  }
}
