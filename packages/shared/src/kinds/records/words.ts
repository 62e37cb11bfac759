/**
 * From text to the words that are indexed and asked for. Both sides must agree, so what counts as a
 * letter comes from the tables of Unicode 15, and not from the platform's.
 */

import letter from '@unicode/unicode-15.0.0/General_Category/Letter/regex.mjs'
import mark from '@unicode/unicode-15.0.0/General_Category/Mark/regex.mjs'
import number from '@unicode/unicode-15.0.0/General_Category/Number/regex.mjs'
import han from '@unicode/unicode-15.0.0/Script/Han/regex.mjs'
import hiragana from '@unicode/unicode-15.0.0/Script/Hiragana/regex.mjs'

/** A longer run is cut into words of this length. */
const LONGEST_WORD = 64

/** These scripts have no spaces, so each sign is a word. */
const SIGN = `${han.source}|${hiragana.source}`
const PART = `${letter.source}|${number.source}|${mark.source}`
const WORD = `(?:[A-Za-z0-9]|(?![\\0-\\x7f]|${SIGN})(?:${PART})){1,${LONGEST_WORD}}|${SIGN}`
const WORDS = new RegExp(WORD, 'g')

/** Only on Latin and Greek letters. In other scripts, such marks make another letter. */
const ACCENTS = /(?<=[a-zæøα-ω])[\u0300-\u036f]+/g

/** Letters that do not come apart, as people type them without their keyboard. */
const PLAIN: Readonly<Record<string, string>> = {
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  ø: 'o',
  đ: 'd',
  ħ: 'h',
  ł: 'l',
  ı: 'i',
  ς: 'σ',
  ё: 'е',
}
const UNPLAIN = new RegExp(`[${Object.keys(PLAIN).join('')}]`, 'g')

/** Without case or accents. */
export function foldWord(word: string): string {
  const bare = word.normalize('NFKD').toLowerCase().replace(ACCENTS, '').normalize('NFC')
  return bare.replace(UNPLAIN, (sign) => PLAIN[sign])
}

/** The same for a whole text, with its spaces made alike. */
export const foldText = (text: string): string => text.replace(WORDS, foldWord).replace(/\s+/g, ' ')

/** As they are spelt. */
export const wordsIn = (text: string): string[] => text.match(WORDS) ?? []

export const placesOfWords = (text: string): Iterable<RegExpExecArray> => text.matchAll(WORDS)
