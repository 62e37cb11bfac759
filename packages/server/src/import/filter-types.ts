import type { Field } from '@blindkv/shared'

type FilterType = Omit<Field, 'column'>

/** What may follow the colon in `--filter COLUMN:TYPE`. */
export const FILTER_TYPES: ReadonlyMap<string, FilterType> = new Map([
  ['text', { type: 'text' }],
  ['number', { type: 'number' }],
  ['number-point', { type: 'number', decimal: '.' }],
  ['number-comma', { type: 'number', decimal: ',' }],
  ['date', { type: 'date' }],
  ['date-dmy', { type: 'date', order: 'dmy' }],
  ['date-mdy', { type: 'date', order: 'mdy' }],
  ['ip', { type: 'ip' }],
])

export const TYPE_NAMES = [...FILTER_TYPES.keys()].join(', ')

export function typeNameOf({ type, decimal, order }: FilterType): string {
  const isSame = ([, other]: [string, FilterType]): boolean =>
    other.type === type && other.decimal === decimal && other.order === order
  return FILTER_TYPES.entries().find(isSame)?.[0] ?? type
}
