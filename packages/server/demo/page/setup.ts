import type { Table } from '@blindkv/client-wasm'
import { ProgressBar } from './progress-bar.ts'
import type { RequestLog } from './request-log.ts'

/**
 * Loads the cryptography and registers keys for a table. Every question to the table needs that, so
 * it outlives the question that began it: a second click does not start a long upload again.
 */
export class Setup {
  readonly table: Table
  readonly bar = new ProgressBar()
  /** Gives the milliseconds that it took, or undefined if there was nothing to do. */
  readonly finished: Promise<number | undefined>
  state: 'running' | 'ready' | 'failed' = 'running'
  readonly #controller = new AbortController()

  constructor(table: Table, log: RequestLog) {
    this.table = table
    this.finished = this.#run(log)
  }

  cancel(): void {
    this.#controller.abort()
  }

  async #run(log: RequestLog): Promise<number | undefined> {
    const began = performance.now()
    let hadWork = false
    try {
      await log.follow((options) => this.table.prepare(options), {
        signal: this.#controller.signal,
        onProgress: (progress) => {
          hadWork = true
          this.bar.show(progress)
        },
      })
      this.state = 'ready'
    } catch (error) {
      this.state = 'failed'
      throw error
    }
    return hadWork ? performance.now() - began : undefined
  }
}
