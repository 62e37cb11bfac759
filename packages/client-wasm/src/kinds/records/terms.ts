import { BlindKvError, type Language } from '@blindkv/shared'
import { type Dictionary, foldWord, placesOfWords, stemmerFor } from '@blindkv/shared/records'

/** The last word stands for at most so many longer ones: those in the most documents. */
const MOST_COMPLETIONS = 16
/** A word that was finished counts for more than one that it might have become. */
const COMPLETION_SHARE = 0.5
/** A half-typed word may have run past its stem by so many letters, as "runni" has. */
const LONGEST_ENDING = 4
const SHORTEST_STEM = 3

export interface Words {
  readonly words: readonly string[]
  /** The last, folded, if it may be unfinished. */
  readonly begun?: string
}

export function parseWords(text: string, prefix = false): Words {
  if (typeof text !== 'string') throw new BlindKvError('BAD_OPTION', 'the words must be a string')
  const places = [...placesOfWords(text)]
  const last = places.at(-1)
  const isBegun = prefix && last && last.index + last[0].length === text.length
  return { words: places.map(([word]) => word), begun: isBegun ? foldWord(last[0]) : undefined }
}

/** Whether a term may be that of a word which begins so. */
export const completes = (term: string, begun: string): boolean => term.startsWith(begun)

/** Stems that a half-typed word may have, longest first. */
export function stemsBefore(begun: string): string[] {
  const cut = Array.from({ length: LONGEST_ENDING }, (_, at) => begun.slice(0, -at - 1))
  return cut.filter((stem) => stem.length >= SHORTEST_STEM)
}

/** By row: how many times a term is asked for. Every term is looked at, whatever the words. */
export function countTerms(
  { words, begun }: Words,
  language: Language,
  { terms, rarities }: Dictionary,
): Map<number, number> {
  const stems = words.map(stemmerFor(language))
  const fallbacks = begun ? stemsBefore(begun) : []
  const rows = new Map([...stems, ...fallbacks].map((term) => [term, -1]))
  const completions: number[] = []
  for (let row = 0; row < terms.length; row++) {
    if (rows.has(terms[row])) rows.set(terms[row], row)
    if (completes(terms[row], begun ?? ' ')) keepBest(completions, row, rarities)
  }
  const rowsOf = (terms: string[]): number[] =>
    terms.map((term) => rows.get(term) as number).filter((row) => row >= 0)
  const counts = new Map<number, number>()
  for (const row of rowsOf(stems)) counts.set(row, (counts.get(row) ?? 0) + 1)
  const isUnknown = completions.length === 0 && rowsOf(stems.slice(-1)).length === 0
  for (const row of isUnknown ? rowsOf(fallbacks).slice(0, 1) : completions) {
    counts.set(row, counts.get(row) ?? COMPLETION_SHARE)
  }
  return counts
}

function keepBest(rows: number[], row: number, rarities: readonly number[]): void {
  let at = rows.length
  while (at > 0 && rarities[rows[at - 1]] > rarities[row]) at--
  if (at === MOST_COMPLETIONS) return
  rows.splice(at, 0, row)
  rows.length = Math.min(rows.length, MOST_COMPLETIONS)
}
