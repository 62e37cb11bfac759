import { Mutex } from 'async-mutex'

/** Runs the changes to each table one at a time, in the order they came. */
export class Turns {
  readonly #mutexes = new Map<string, Mutex>()

  async take<T>(name: string, change: () => Promise<T>): Promise<T> {
    const mutex = this.#mutexes.get(name) ?? new Mutex()
    this.#mutexes.set(name, mutex)
    try {
      return await mutex.runExclusive(change)
    } finally {
      if (!mutex.isLocked() && this.#mutexes.get(name) === mutex) this.#mutexes.delete(name)
    }
  }

  /** Waits for every change that has been asked for. */
  async finish(): Promise<void> {
    await Promise.all([...this.#mutexes.keys()].map((name) => this.take(name, async () => {})))
  }
}
