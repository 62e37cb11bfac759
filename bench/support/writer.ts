import { randomInt } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { encodeRows } from '../../packages/server/src/rows/chunk.ts'
import { admin, type Server } from './blindkv.ts'
import type { Meter } from './meter.ts'
import { keyOf, nameOf, type Shape, valueFor } from './tables.ts'

/** Updates random rows in batches, and knows what lookups must see. */
export class Writer {
  readonly #server: Server
  readonly #shape: Shape
  // A kept table has been written to by earlier runs.
  #generation = Date.now()
  #acknowledged = { index: 0, generation: 0 }

  constructor(server: Server, shape: Shape) {
    this.#server = server
    this.#shape = shape
  }

  /** Writes for a while, no faster than `rowsASecond`. Resolves to the rate that it reached. */
  async run(seconds: number, batchRows: number, rowsASecond: number): Promise<number> {
    const start = performance.now()
    const elapsed = (): number => (performance.now() - start) / 1000
    let rows = 0
    while (elapsed() < seconds) {
      await sleep(Math.max(0, 1000 * (rows / rowsASecond - elapsed())))
      await this.#writeBatch(batchRows)
      rows += batchRows
    }
    return rows / elapsed()
  }

  /** Half the time, checks that the latest acknowledged write is seen. */
  checkLookup(meter: Meter): Promise<void> {
    const { index, generation } = this.#acknowledged
    return randomInt(2)
      ? meter.checkAny(this.#shape)
      : meter.check(this.#shape, index, {}, generation)
  }

  async #writeBatch(length: number): Promise<void> {
    const generation = ++this.#generation
    const indices = Array.from({ length }, () => randomInt(this.#shape.rows))
    const rows = indices.map((index) => ({
      key: Buffer.from(keyOf(index)),
      value: Buffer.from(valueFor(this.#shape, index, generation)),
    }))
    await admin(this.#server, 'POST', `/${nameOf(this.#shape)}/batch`, { body: [encodeRows(rows)] })
    this.#acknowledged = { index: indices[0], generation }
  }
}
