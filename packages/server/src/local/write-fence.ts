import { BlindKvError } from '@blindkv/shared'
import type { ResidentPart } from '../tables/resident-part.ts'

interface WriteSteps {
  /** Changes the table in memory. */
  commit(version: number): Promise<void>
  store(): Promise<unknown>
  /** Makes memory agree with the disk again, after either has failed. False if it cannot. */
  repair(version: number): Promise<boolean>
}

/**
 * A write goes to memory and to the disk at once. This holds back any reply that has seen it until
 * it is durable, and refuses the reply if it never is.
 */
export class WriteFence {
  /** Memory and the disk differ, so the table must be built again. */
  broken = false
  #version = 0
  #storing: Promise<unknown> = Promise.resolve()
  #lastRefused = -1

  constructor(table: ResidentPart) {
    table.confirm = async (version) => {
      if (version === this.#version) await this.#storing
      // Refusing earlier versions too is harmless, and needs no list of them.
      if (!this.broken && version > this.#lastRefused) return
      throw new BlindKvError('WRITE_UNDONE', 'a write failed during this lookup')
    }
  }

  /** Throws only if the write was not stored. */
  guard(steps: WriteSteps): Promise<void> {
    this.#version += 1
    const writing = this.#write(steps, this.#version)
    this.#storing = writing.catch(() => {})
    return writing
  }

  async #write({ commit, store, repair }: WriteSteps, version: number): Promise<void> {
    const [committed, stored] = await Promise.allSettled([commit(version), store()])
    if (committed.status === 'fulfilled' && stored.status === 'fulfilled') return
    this.#lastRefused = version
    this.#version += 1
    this.broken = !(await repair(this.#version).catch(() => false))
    if (stored.status === 'rejected') throw stored.reason
  }
}
