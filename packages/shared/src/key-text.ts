import { utf8ToBytes } from '@noble/hashes/utils.js'
import { BlindKvError } from './errors/index.ts'

/** Unicode's stream-safe format allows 30, which is more than any language needs. */
const LONGEST_UNSORTED_MARKS = 128
const MARKS = new RegExp(`\\p{Mark}{1,${LONGEST_UNSORTED_MARKS}}`, 'gu')

/**
 * Normalising sorts each run of combining marks, in quadratic time. A long run passes only if it is
 * normalised already, as every stored key is. That is checked for two adjoining pieces at a time.
 */
function checkMarks(key: string): void {
  if (key.length <= LONGEST_UNSORTED_MARKS) return
  let previous = ''
  let previousEnd = -1
  for (const { 0: marks, index } of key.matchAll(MARKS)) {
    const pair = index === previousEnd ? previous + marks : ''
    if (pair && pair !== pair.normalize('NFC')) {
      const message = `a key holds over ${LONGEST_UNSORTED_MARKS} combining marks in a row, and is not in NFC`
      throw new BlindKvError('BAD_KEY', message)
    }
    previous = marks
    previousEnd = index + marks.length
  }
}

/** The one spelling of a key under which it is stored and looked up. */
export function normalizeKey(key: string, ignoreCase: boolean): string {
  if (typeof key !== 'string') {
    throw new BlindKvError('BAD_KEY', `a key must be a string, not ${typeof key}`)
  }
  // UTF-8 would turn every lone surrogate into U+FFFD, and so make different keys equal.
  if (/\p{Surrogate}/u.test(key)) throw new BlindKvError('BAD_KEY', 'a key holds a lone surrogate')
  checkMarks(key)
  const composed = key.normalize('NFC')
  // Going through upper case also folds ß with SS, and ς with σ.
  return ignoreCase ? composed.toLowerCase().toUpperCase().toLowerCase().normalize('NFC') : composed
}

/** The bytes that the engines hash. */
export function keyBytes(key: string, ignoreCase: boolean): Uint8Array {
  return utf8ToBytes(normalizeKey(key, ignoreCase))
}
