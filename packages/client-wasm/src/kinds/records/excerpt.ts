import { BlindKvError, LANGUAGES } from '@blindkv/shared'
import { foldWord, placesOfWords, stemmerFor } from '@blindkv/shared/records'
import { checkCount } from './rounds.ts'
import { completes, parseWords } from './terms.ts'
import type { Excerpt, ExcerptOptions } from './types.ts'

const ELLIPSIS = '…'
/** Of the room that the matches leave, so much goes before them. */
const LEAD = 1 / 3

interface Place {
  readonly start: number
  readonly end: number
}

interface Match extends Place {
  readonly term: string
}

/** The first run that fits in `room` and has the most distinct terms, and then the most matches. */
function densest(matches: readonly Match[], room: number): Place | undefined {
  let best: Place | undefined
  let [bestWorth, first] = [0, 0]
  const counts = new Map<string, number>()
  for (const [last, { term, end }] of matches.entries()) {
    counts.set(term, (counts.get(term) ?? 0) + 1)
    for (; first < last && end - matches[first].start > room; first++) {
      const left = (counts.get(matches[first].term) as number) - 1
      if (left > 0) counts.set(matches[first].term, left)
      else counts.delete(matches[first].term)
    }
    const worth = counts.size * matches.length + last - first
    if (worth > bestWorth) [best, bestWorth] = [{ start: matches[first].start, end }, worth]
  }
  return best
}

/** At most `room` characters round a run, and whole words where there are any. */
function widen(text: string, words: readonly Place[], run: Place, room: number): Place {
  const lead = Math.floor(Math.max(0, room - (run.end - run.start)) * LEAD)
  const from = Math.max(0, Math.min(run.start - lead, text.length - room))
  // After a space if one comes in time, so that "Salvador's" does not leave its "s".
  const isStart = ({ start }: Place): boolean =>
    start >= from && (text[start - 1] === ' ' || start >= run.start)
  const start = from === 0 ? 0 : (words.find(isStart)?.start ?? from)
  if (start + room >= text.length) return { start, end: text.length }
  const end = words.findLast((word) => word.end <= start + room)?.end ?? 0
  return { start, end: end > start ? end : start + room }
}

export function excerpt(given: string, asked: string, options: ExcerptOptions): Excerpt {
  const { language = 'english', length = 200, prefix } = options
  if (typeof given !== 'string') throw new BlindKvError('BAD_OPTION', 'the text must be a string')
  if (!LANGUAGES.includes(language)) {
    throw new BlindKvError('BAD_OPTION', `language must be one of ${LANGUAGES.join(', ')}`)
  }
  const [text, stem] = [given.replace(/\s+/g, ' ').trim(), stemmerFor(language)]
  const { words: wanted, begun } = parseWords(asked, prefix)
  const [terms, known] = [new Set(wanted.map(stem)), new Map<string, string | undefined>()]
  const termOf = (word: string): string | undefined => {
    if (known.has(word)) return known.get(word)
    const term = stem(word)
    known.set(
      word,
      terms.has(term) ? term : begun && completes(foldWord(word), begun) ? begun : undefined,
    )
    return known.get(word)
  }
  const words = Array.from(placesOfWords(text), ({ 0: word, index: start }) => ({
    start,
    end: start + word.length,
    term: termOf(word),
  }))
  const matches = words.filter((word): word is Match => word.term !== undefined)
  const room = text.length <= checkCount('length', length) ? length : Math.max(0, length - 2)
  const { start, end } = widen(text, words, densest(matches, room) ?? { start: 0, end: 0 }, room)
  const [before, after] = [start > 0 ? ELLIPSIS : '', end < text.length ? ELLIPSIS : '']
  const shift = before.length - start
  return {
    text: before + text.slice(start, end).toWellFormed() + after,
    matches: matches
      .filter((match) => match.start >= start && match.end <= end)
      .map((match) => ({ start: match.start + shift, end: match.end + shift })),
  }
}
