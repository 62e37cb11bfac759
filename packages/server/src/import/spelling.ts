/** Checks one column's cells, and learns from them whether 1/2/2020 and 1,234 mean this or that. */
import { BlindKvError, type Field } from '@blindkv/shared'
import { type Cell, readCell } from '@blindkv/shared/records'
import { typeNameOf } from './filter-types.ts'
import { ambiguous, quote } from './text.ts'

type Choice = readonly [meaning: string, spelling: Pick<Field, 'decimal' | 'order'>]

const CHOICES: Readonly<Partial<Record<Field['type'], readonly Choice[]>>> = {
  number: [
    ['a point marks decimals, as in 1,234.5', { decimal: '.' }],
    ['a comma marks decimals, as in 1.234,5', { decimal: ',' }],
  ],
  date: [
    ['the day comes first', { order: 'dmy' }],
    ['the month comes first', { order: 'mdy' }],
  ],
}

function attempt(value: unknown, field: Field): Cell | null | RangeError {
  try {
    return readCell(value, field)
  } catch (error) {
    if (error instanceof RangeError) return error
    throw error
  }
}

const shown = (value: unknown): string =>
  quote(typeof value === 'object' ? JSON.stringify(value) : String(value))

export class Spelling {
  readonly #field: Field
  /** The field under each spelling that the cells so far allow. */
  #candidates: readonly Field[]
  /** The cell that ruled a spelling out, and the first that had two readings, with their places. */
  #witness: string | undefined
  #doubt: string | undefined

  constructor(field: Field) {
    const choices = field.decimal || field.order ? undefined : CHOICES[field.type]
    this.#field = field
    this.#candidates = choices?.map(([, spelling]) => ({ ...field, ...spelling })) ?? [field]
  }

  add(value: unknown, column: string, place: () => string): void {
    // Any text is text, and folding it takes time.
    if (this.#field.type === 'text' && typeof value === 'string') return
    const readings = this.#candidates.map((field) => attempt(value, field))
    const fitting = this.#candidates.filter((_, at) => !(readings[at] instanceof RangeError))
    if (fitting.length === 0) throw this.#refusal(value, column, readings[0] as RangeError)
    if (fitting.length < readings.length) {
      this.#candidates = fitting
      this.#witness = `${shown(value)} on ${place()}`
    } else if (readings[0] !== readings.at(-1)) this.#doubt ??= `${place()}: ${shown(value)}`
  }

  /** The field as it is to be stored. `old` is the same filter of the table that is replaced. */
  settle(column: string, old?: Field): Field {
    const kept = this.#candidates.find((field) => old && typeNameOf(field) === typeNameOf(old))
    const field = this.#candidates.length === 1 ? this.#candidates[0] : kept
    if (field || !this.#doubt) return { ...(field ?? this.#field), column }
    const [one, other] = (CHOICES[this.#field.type] ?? []).map(([meaning], at) => {
      const filter = `${column.replaceAll(',', '\\,')}:${typeNameOf(this.#candidates[at])}`
      return `${meaning}: --filter ${/^[\w:.-]+$/.test(filter) ? filter : quote(filter, 300)}`
    })
    const cause = `${this.#doubt} in the column ${quote(column)} has two readings`
    throw ambiguous(`${cause}, and no other cell settles it`, one, other)
  }

  #refusal(value: unknown, column: string, { message }: RangeError): BlindKvError {
    const isSoundAlone = this.#witness && !(attempt(value, this.#field) instanceof RangeError)
    const reason = isSoundAlone ? `${message} (see ${this.#witness})` : message
    const subject = `the column ${quote(column)} has ${shown(value)}`
    return new BlindKvError('BAD_ROWS', `${subject}, which ${reason}`)
  }
}
