import { utf8ToBytes } from '@noble/hashes/utils.js'
import { BlindKvError } from './errors/index.ts'

/** The one spelling of a key under which it is stored and looked up. */
export function normalizeKey(key: string, ignoreCase: boolean): string {
  if (typeof key !== 'string') {
    throw new BlindKvError('BAD_KEY', `a key must be a string, not ${typeof key}`)
  }
  // UTF-8 would turn every lone surrogate into U+FFFD, and so make different keys equal.
  if (/\p{Surrogate}/u.test(key)) throw new BlindKvError('BAD_KEY', 'a key holds a lone surrogate')
  const composed = key.normalize('NFC')
  // Going through upper case also folds ß with SS, and ς with σ.
  return ignoreCase ? composed.toLowerCase().toUpperCase().toLowerCase().normalize('NFC') : composed
}

/** The bytes that the engines hash. */
export function keyBytes(key: string, ignoreCase: boolean): Uint8Array {
  return utf8ToBytes(normalizeKey(key, ignoreCase))
}
