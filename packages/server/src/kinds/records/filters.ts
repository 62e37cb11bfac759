import type { Field } from '@blindkv/shared'
import { type Cell, compareCells, readCell } from '@blindkv/shared/records'
import { checkCount } from './limits.ts'
import type { Columns } from './record.ts'

export interface FilterRows {
  /** For each filter, its distinct cells in order. */
  readonly cells: Cell[][]
  readonly rows: number
  /** A record's row for each filter. */
  rowsOf(record: number): number[]
}

/** Gives each distinct cell of each filter a row. */
export class CellCounter {
  readonly #fields: readonly Field[]
  /** For each filter: its cells by the order in which they came, and each record's. Null is 0. */
  readonly #numbers: Map<Cell | null, number>[]
  readonly #records: number[][]
  #distinct: number
  #length = 0

  constructor(fields: readonly Field[]) {
    this.#fields = fields
    this.#numbers = fields.map(() => new Map([[null, 0]]))
    this.#records = fields.map(() => [])
    this.#distinct = fields.length
  }

  add(columns: Columns): void {
    for (const [filter, field] of this.#fields.entries()) {
      const numbers = this.#numbers[filter]
      const number = numbers.getOrInsertComputed(readCell(columns[field.column], field), (cell) => {
        this.#length += `${cell}`.length
        checkCount('bytes of distinct words and values', this.#length)
        checkCount('distinct values in its filters', ++this.#distinct)
        return numbers.size
      })
      this.#records[filter].push(number)
    }
  }

  finish(): FilterRows {
    const cells = this.#numbers.map((numbers) =>
      [...numbers.keys()].filter((cell) => cell !== null).sort(compareCells),
    )
    let rows = 0
    const rowsByNumber = this.#numbers.map((numbers, filter) => {
      const own = new Uint32Array(numbers.size)
      for (const cell of [null, ...cells[filter]]) own[numbers.get(cell) as number] = rows++
      return own
    })
    const rowsOf = (record: number): number[] =>
      rowsByNumber.map((own, filter) => own[this.#records[filter][record]])
    return { cells, rows, rowsOf }
  }
}
