import type { Handle } from './addon-types.ts'

/** A handle that is released once its owner and all who hold it have let go. */
export class Resource {
  readonly handle: Handle
  readonly #release: () => void
  #holders = 1

  constructor(handle: Handle, release: () => void) {
    this.handle = handle
    this.#release = release
  }

  /** False if it is too late. */
  hold(): boolean {
    if (this.#holders === 0) return false
    this.#holders += 1
    return true
  }

  letGo(): void {
    this.#holders -= 1
    if (this.#holders === 0) this.#release()
  }
}
