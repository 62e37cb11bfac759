import { EventEmitter, once } from 'node:events'
import type { Resource } from '../addon/pool.ts'
import type { Addon } from '../addon/types.ts'
import type { Pin } from '../lookups/answerer.ts'

/** What a table's pinned versions may keep, beside the oldest, which keeps at most one copy. */
const MOST_SURPLUS_BYTES = 64 * 2 ** 20

/** The versions of one table that requests in progress are reading. */
export class Pins {
  readonly #addon: Addon
  readonly #table: Resource
  readonly #events = new EventEmitter()

  constructor(addon: Addon, table: Resource) {
    this.#addon = addon
    this.#table = table
  }

  /** The caller has the table retained, and the pin retains it too. */
  open(): Pin {
    const { handle, version } = this.#addon.pinVersion(this.#table.handle)
    this.#table.retain()
    const release = (): void => {
      this.#addon.release(handle)
      this.#table.release()
      this.#events.emit('released')
    }
    return { handle, version, release }
  }

  /**
   * For a write, which adds to what the pins keep. The wait ends, because pins that are opened
   * meanwhile keep nothing.
   */
  async awaitRoom(): Promise<void> {
    while (this.#addon.surplusBytes(this.#table.handle) > MOST_SURPLUS_BYTES) {
      await once(this.#events, 'released')
    }
  }
}
