import { stemmerFor, wordsIn } from '@blindkv/shared/records'
import * as fc from 'fast-check'

export const rowsOf = (records: { id: string }[]) =>
  records.map((record) => ({ key: record.id, value: JSON.stringify(record) }))

/** A word that no stemmer shortens. Low numbers are the common ones. */
export const word = (number: number) => `w${number}x`

const zipf = (most: number) =>
  fc.noBias(fc.nat(9999)).map((share) => word(Math.floor(most ** (share / 10_000))))

export const sentences = (minLength: number, maxLength: number) =>
  fc.noBias(fc.array(zipf(3000), { minLength, maxLength, size: 'max' })).map((x) => x.join(' '))

export async function articles(count: number) {
  const article = fc.record({
    title: sentences(1, 5),
    body: sentences(0, 60),
    year: fc.noBias(fc.integer({ min: 1990, max: 2020 })),
    topic: fc.constantFrom('Rocks', 'Stars', 'Cells', ''),
  })
  return Array.from(await fc.sample(article, { seed: 1, numRuns: count }), (x, at) => ({
    id: `a${at}`,
    ...x,
  }))
}

export const ARTICLES = {
  name: 'records',
  search: { columns: ['title', 'body'] },
  filters: [{ column: 'year', type: 'number' }, { column: 'topic' }],
  show: ['title', 'year'],
}

/** BM25 by the book, with the title's words counted twice. Gives each record's score by its key. */
export function plainBm25(records: Awaited<ReturnType<typeof articles>>) {
  const termsOf = (text: string) => wordsIn(text).map(stemmerFor('none'))
  const documents = records.map(({ title, body }) => termsOf(`${title} ${title} ${body}`))
  const average = documents.flat().length / documents.length
  return (query: string) => {
    const scores = records.map(() => 0)
    for (const term of termsOf(query)) {
      const counts = documents.map((terms) => terms.filter((other) => other === term).length)
      const having = counts.filter(Boolean).length
      const rarity = Math.log(1 + (records.length - having + 0.5) / (having + 0.5))
      for (const [at, count] of counts.entries()) {
        const damping = 1.2 * (0.25 + (0.75 * documents[at].length) / average)
        scores[at] += (rarity * count * 2.2) / (count + damping)
      }
    }
    return new Map(records.map(({ id }, at) => [id, scores[at]]))
  }
}
