import { abortable } from './cancellation.ts'
import type { Caller } from './progress.ts'

/**
 * Work that concurrent calls do once between them. It runs under the first caller's signal; if
 * that caller gives up, the next one takes over.
 */
export class SharedWork<Result> {
  readonly audience = new Set<Caller>()
  #running?: { result: Promise<Result>; wasAbandoned: boolean }

  async join(caller: Caller, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    this.audience.add(caller)
    try {
      while (true) {
        caller.signal.throwIfAborted()
        this.#running ??= this.#start(caller.signal, work)
        const running = this.#running
        try {
          return await abortable(running.result, caller.signal)
        } catch (error) {
          if (!running.wasAbandoned) throw error
        }
      }
    } finally {
      this.audience.delete(caller)
    }
  }

  #start(
    signal: AbortSignal,
    work: (signal: AbortSignal) => Promise<Result>,
  ): { result: Promise<Result>; wasAbandoned: boolean } {
    const running = {
      wasAbandoned: false,
      result: abortable(work(signal), signal).finally(() => {
        running.wasAbandoned = signal.aborted
        this.#running = undefined
      }),
    }
    return running
  }
}
