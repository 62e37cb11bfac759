import { newStemmer } from 'snowball-stemmers'
import type { Language } from './index.ts'
import { foldWord } from './words.ts'

/** Gives the term under which a word is indexed. */
export type Stemmer = (word: string) => string

export function stemmerFor(language: Language): Stemmer {
  if (language === 'none') return foldWord
  const stemmer = newStemmer(language)
  return (word) => stemmer.stem(foldWord(word))
}
