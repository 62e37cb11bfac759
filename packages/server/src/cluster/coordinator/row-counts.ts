import { setTimeout as sleep } from 'node:timers/promises'
import type { TableFigures } from '../../tables/service.ts'
import type { Definition } from '../storage/definition.ts'
import type { TableLog } from '../storage/table-log.ts'
import type { Catalogue } from './catalogue.ts'

/** A count that took a second is not made again for twenty. */
const REST_FACTOR = 20
const LONGEST_WAIT_MILLISECONDS = 1000

interface Count {
  figures?: TableFigures
  counting?: Promise<void>
  restsUntil: number
}

/** Counting reads a whole table, so it is done only after a change, and seldom if it is slow. */
export class RowCounts {
  readonly #log: TableLog
  readonly #catalogue: Catalogue
  #counts = new Map<string, Count>()

  constructor(log: TableLog, catalogue: Catalogue) {
    this.#log = log
    this.#catalogue = catalogue
  }

  async figures(): Promise<TableFigures[]> {
    const definitions = await this.#log.definitions()
    this.#counts = new Map(
      definitions.map(({ name }) => [name, this.#counts.get(name) ?? { restsUntil: 0 }]),
    )
    return Promise.all(
      definitions.map((table) => this.#figuresOf(table, this.#counts.get(table.name) as Count)),
    )
  }

  async #figuresOf(definition: Definition, count: Count): Promise<TableFigures> {
    const now = { name: definition.name, changedAt: await this.#log.changedAt(definition) }
    const isStale = !count.figures || count.figures.changedAt !== now.changedAt
    if (isStale && performance.now() >= count.restsUntil) count.counting ??= this.#count(count, now)
    await Promise.race([count.counting, sleep(LONGEST_WAIT_MILLISECONDS, null, { ref: false })])
    return { ...now, rows: count.figures?.rows }
  }

  async #count(count: Count, now: TableFigures): Promise<void> {
    const started = performance.now()
    // The table may have been dropped. Whatever the cause, a later call tries again.
    const summary = await this.#catalogue.summary(now.name).catch(() => undefined)
    if (summary) count.figures = { ...now, rows: summary.rows }
    count.restsUntil = started + REST_FACTOR * (performance.now() - started)
    count.counting = undefined
  }
}
