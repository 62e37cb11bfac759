import type { Cell } from './dictionary.ts'
import type { Field } from './index.ts'
import { foldText } from './words.ts'

/** Null for an empty cell. Throws a `RangeError` that says what is wrong, and does not quote it. */
export function readCell(value: unknown, { type }: Field): Cell | null {
  if (value === undefined || value === null || value === '') return null
  if (type === 'text') return foldText(String(value)).trim() || null
  if (Number.isNaN(Number(value))) throw new RangeError(`is not a ${type}`)
  return Number(value)
}
