import { FORMAT, type Language, MOST_COLUMNS } from '@blindkv/shared'
import type { Dictionary, Stemmer } from '@blindkv/shared/records'
import { BM25, RARITY_UNIT, stemmerFor, wordsIn } from '@blindkv/shared/records'
import { entryOf } from '../../engines/scores.ts'
import { checkCount } from './limits.ts'

/** A text, and how many times each of its words counts. */
export type WeightedText = readonly [text: string, weight: number]

interface Document {
  /** By the number under which each was first seen. */
  readonly terms: Uint32Array
  readonly counts: Uint32Array
  readonly length: number
}

export interface Ranking extends Pick<Dictionary, 'terms' | 'rarities' | 'fullWeight'> {
  entriesOf(document: number): Uint32Array
}

/** Spellings whose terms are remembered. Stemming is most of the cost of a new one. */
const MOST_SPELLINGS = 2 ** 21

/** Counts the terms of documents, and then gives each its weight in BM25. */
export class TermCounter {
  readonly #stem: Stemmer
  readonly #byTerm = new Map<string, number>()
  readonly #bySpelling = new Map<string, number>()
  /** For each term: the documents that have it, and its count in the one being read. */
  readonly #frequencies: number[] = []
  readonly #counts: number[] = []
  readonly #documents: Document[] = []
  #totalLength = 0

  constructor(language: Language) {
    this.#stem = stemmerFor(language)
  }

  add(texts: readonly WeightedText[]): void {
    const seen: number[] = []
    let length = 0
    for (const [text, weight] of texts) {
      for (const word of wordsIn(text)) {
        const term = this.#bySpelling.get(word) ?? this.#learn(word)
        if (this.#counts[term] === 0) seen.push(term)
        this.#counts[term] += weight
        length += weight
      }
    }
    const [terms, counts] = [new Uint32Array(seen), new Uint32Array(seen.length)]
    for (const [at, term] of seen.entries()) {
      counts[at] = this.#counts[term]
      this.#counts[term] = 0
      this.#frequencies[term] += 1
    }
    this.#documents.push({ terms, counts, length })
    this.#totalLength += length
  }

  finish(): Ranking {
    const terms = [...this.#byTerm.keys()].sort()
    const [rows, total] = [new Uint32Array(terms.length), this.#documents.length]
    const rarities = terms.map((term, row) => {
      const number = this.#byTerm.get(term) as number
      rows[number] = row
      const frequency = this.#frequencies[number]
      const rarity = Math.log(1 + (total - frequency + 0.5) / (frequency + 0.5))
      return Math.max(1, Math.round(rarity / RARITY_UNIT))
    })
    const fullWeight = this.#documents.reduce((most, x) => Math.min(most, this.#fullWeight(x)), 255)
    const entriesOf = (number: number): Uint32Array => {
      const document = this.#documents[number]
      const weight = (at: number): number => Math.round(fullWeight * this.#share(document, at))
      return document.terms.map((term, at) => entryOf(rows[term], Math.max(1, weight(at))))
    }
    return { terms, rarities, fullWeight, entriesOf }
  }

  #learn(word: string): number {
    const term = this.#stem(word)
    const number = this.#byTerm.getOrInsertComputed(term, () => {
      checkCount('distinct words', this.#counts.push(0))
      return this.#frequencies.push(0) - 1
    })
    if (this.#bySpelling.size === MOST_SPELLINGS) this.#bySpelling.clear()
    this.#bySpelling.set(word, number)
    return number
  }

  /** How near one of a document's terms comes to the most that a term can weigh. */
  #share({ counts, length }: Document, at: number): number {
    const relativeLength = (length * this.#documents.length) / this.#totalLength
    return counts[at] / (counts[at] + BM25.k1 * (1 - BM25.b + BM25.b * relativeLength))
  }

  /** A column's noise grows with its squares, so documents of very many terms get coarser weights. */
  #fullWeight(document: Document): number {
    const squares = document.terms.reduce((sum, _, at) => sum + this.#share(document, at) ** 2, 0)
    // Rounding adds at most 1 to each weight, and each filter adds an entry of 1.
    const rounding = Math.sqrt(document.terms.length + MOST_COLUMNS)
    return Math.floor((Math.sqrt(FORMAT.scores.heaviestColumn) - rounding) / Math.sqrt(squares))
  }
}
