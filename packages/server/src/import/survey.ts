/** Checks the rows of a table with an index, and settles the index's settings by all of them. */
import { BlindKvError, type RecordsKind } from '@blindkv/shared'
import { type Columns, checkShown, columnsOf } from '../kinds/records/record.ts'
import type { Row } from '../rows/chunk.ts'
import { findColumn, matchingColumns } from './columns.ts'
import { columnsIn, fieldNamed, type IndexPlan, nameAmong, withNames } from './index-flags.ts'
import { Spelling } from './spelling.ts'
import { quote } from './text.ts'

/** Rows of JSON may each bring names of their own. */
const MOST_NAMES = 10_000

export class Survey {
  readonly #plan: IndexPlan
  readonly #isEven: boolean
  readonly #spellings: readonly Spelling[]
  readonly #wanted: ReadonlySet<string>
  /** The input's name for each wanted column that it has shown so far. */
  readonly #found = new Map<string, string>()
  readonly #seen = new Set<string>()
  #show: readonly string[] = []
  #rows = 0

  /** `isEven` says that all rows have the first one's columns. */
  constructor(plan: IndexPlan, isEven: boolean) {
    this.#plan = plan
    this.#isEven = isEven
    this.#spellings = plan.kind.filters.map((field) => new Spelling(field))
    this.#wanted = new Set(columnsIn(plan.kind))
  }

  /** Throws the fault of this row, if it has one. */
  add(row: Required<Row>, place: () => string): void {
    const { kind } = this.#plan
    try {
      const columns = columnsOf(row, kind)
      if (this.#rows++ === 0 || !this.#isEven) this.#learnNames(columns)
      checkShown(row, columns, this.#show)
      for (const [at, { column }] of kind.filters.entries()) {
        const name = this.#found.get(column)
        if (name !== undefined) this.#spellings[at].add(columns[name], name, place)
      }
    } catch (error) {
      throw error instanceof RangeError ? new BlindKvError('BAD_ROWS', error.message) : error
    }
  }

  /** Throws if a column is in no row, or if one's spelling is still in doubt. */
  settle(): RecordsKind {
    const kind = withNames(this.#plan.kind, (wanted) => this.#nameOf(wanted))
    const filters = kind.filters.map(({ column }, at) =>
      this.#spellings[at].settle(column, fieldNamed(this.#plan.old?.filters ?? [], column)),
    )
    return { ...kind, filters }
  }

  #learnNames(columns: Columns): void {
    const names = Object.keys(columns)
    const fresh = names.filter((name) => !this.#seen.has(name))
    if (fresh.length === 0) return
    for (const name of fresh) if (this.#seen.size < MOST_NAMES) this.#seen.add(name)
    for (const wanted of this.#wanted) {
      const earlier = this.#found.get(wanted)
      if (earlier !== undefined && earlier in columns) continue
      if (matchingColumns(fresh, wanted).length === 0) continue
      const at = findColumn(names, wanted)
      if (typeof at === 'string') throw new RangeError(at)
      if (earlier !== undefined) {
        throw new RangeError(`the column ${quote(earlier)} is spelt ${quote(names[at])} here`)
      }
      this.#found.set(wanted, names[at])
    }
    this.#show = this.#plan.kind.show.flatMap((wanted) => this.#found.get(wanted) ?? [])
    if (this.#isEven) for (const wanted of this.#wanted) this.#nameOf(wanted)
  }

  #nameOf(wanted: string): string {
    if (this.#rows === 0) return wanted
    return this.#found.get(wanted) ?? nameAmong([...this.#seen], wanted, this.#plan.old)
  }
}
