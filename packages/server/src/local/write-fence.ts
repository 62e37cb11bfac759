import { TryLater } from '../errors.ts'
import type { ResidentTable } from '../tables/resident-table.ts'

interface WriteSteps {
  /** Changes the table in memory. False if the rows do not fit. */
  apply(version: number): Promise<boolean>
  store(): Promise<unknown>
  /** Takes `apply` back, after `store` has failed. */
  undo(version: number): Promise<boolean>
}

/**
 * A write reaches memory a moment before it reaches the disk. This holds back any reply that has
 * seen it until it is durable, and refuses the reply if it never is.
 */
export class WriteFence {
  /** Memory holds a write that the disk does not, so the table must be built again. */
  broken = false
  #version = 0
  #storing: Promise<unknown> = Promise.resolve()
  #lastRefused = -1

  constructor(table: ResidentTable) {
    table.confirm = async (version) => {
      if (version === this.#version) await this.#storing
      // Refusing earlier versions too is harmless, and needs no list of them.
      if (!this.broken && version > this.#lastRefused) return
      throw new TryLater('BUSY', 'a write failed during this lookup', 0)
    }
  }

  guard(steps: WriteSteps): Promise<boolean> {
    this.#version += 1
    const writing = this.#write(steps, this.#version)
    this.#storing = writing.catch(() => {})
    return writing
  }

  async #write({ apply, store, undo }: WriteSteps, version: number): Promise<boolean> {
    try {
      if (!(await apply(version))) return false
      await store()
      return true
    } catch (error) {
      this.#lastRefused = version
      this.#version += 1
      this.broken = !(await undo(this.#version).catch(() => false))
      throw error
    }
  }
}
