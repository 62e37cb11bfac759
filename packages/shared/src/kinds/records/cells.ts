/** A cell as it is compared. The server and every browser must agree, so no locale is consulted. */

import { readAddress } from './addresses.ts'
import { readDate } from './dates.ts'
import type { Cell } from './dictionary.ts'
import type { Field } from './index.ts'
import { readNumber } from './numbers.ts'
import { foldText } from './words.ts'

const NOUNS = { text: 'text', number: 'a number', date: 'a date', ip: 'an IP address' }

/** How programs and people write "no value". In a column of text these are text: NA is Namibia. */
const PLACEHOLDER = /^(?:|#?n\/a|na|n\.a\.|nan|nat|null|none|\\n|--?|[–—])$/i
/** Of a number, a date or an address. It also bounds the time that their patterns take. */
const LONGEST_SPELLING = 128
const NEEDS_FOLDING = /[^ -~]| {2}/

function readText(text: string): string | null {
  return (NEEDS_FOLDING.test(text) ? foldText(text) : text.toLowerCase()).trim() || null
}

function readSpelling(text: string, { type, decimal, order }: Field): Cell | null | undefined {
  if (PLACEHOLDER.test(text)) return null
  if (text.length > LONGEST_SPELLING) return
  if (type === 'number') return readNumber(text, decimal)
  return type === 'date' ? readDate(text, order) : readAddress(text)
}

/** Undefined if the value is nothing like its type. */
function read(value: unknown, field: Field): Cell | null | undefined {
  const { type } = field
  if (typeof value === 'string') {
    return type === 'text' ? readText(value) : readSpelling(value.trim(), field)
  }
  if (value === undefined || value === null) return null
  if (value instanceof Date) {
    return type === 'date' && !Number.isNaN(value.getTime()) ? value.getTime() : undefined
  }
  if (typeof value === 'object') {
    throw new RangeError(`is ${Array.isArray(value) ? 'a list' : 'an object'}, not ${NOUNS[type]}`)
  }
  if (type === 'text') return String(value)
  if (typeof value !== 'number') return
  if (type === 'date') {
    throw new RangeError('is a number, which could count days, seconds or milliseconds')
  }
  // Adding 0 turns -0 into 0.
  return type === 'number' && Number.isFinite(value) ? value + 0 : undefined
}

/**
 * Null for an empty cell. The message of its `RangeError` goes on from "has a value that", and does
 * not quote the value.
 */
export function readCell(value: unknown, field: Field): Cell | null {
  const cell = read(value, field)
  if (cell === undefined) throw new RangeError(`is not ${NOUNS[field.type]}`)
  return cell
}
