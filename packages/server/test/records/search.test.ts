import * as fc from 'fast-check'
import { afterAll, expect, test } from 'vitest'
import { recordingClient, startServer } from '../support/index.ts'
import { ARTICLES, articles, plainBm25, rowsOf, sentences, word } from './corpus.ts'

const server = await startServer()
const { client } = await recordingClient(server.url)
afterAll(() => client.close().then(server.close))

// More than fill one ciphertext.
const records = await articles(4500)
await server.table('articles').replace(rowsOf(records), { kind: ARTICLES })
const [table, score] = [client.table('articles'), plainBm25(records)]

async function tableOf(name: string, texts: string[], search = {}) {
  const rows = texts.map((text, at) => ({ key: `${at}`, value: JSON.stringify({ text }) }))
  await server.table(name).replace(rows, { kind: { name: 'records', search } })
  return async (words: string, options = {}) =>
    (await client.table(name).search(words, { limit: 3, ...options })).map(({ key }) => texts[key])
}

test("gives plain BM25's best records and their scores, near ties aside", async () => {
  const agrees = async (words: string, [where, passes]) => {
    const all = score(words)
    const expected = records.filter(passes).map(({ id }) => all.get(id))
    const best = expected.filter(Boolean).sort((a, b) => b - a)
    const hits = await table.search(words, { where, limit: 5 })
    const slack = 0.02 + 0.01 * (best[0] ?? 0)
    expect(hits).toHaveLength(Math.min(5, best.length))
    for (const [at, { key, score, fields }] of hits.entries()) {
      const record = records[key.slice(1)]
      expect([passes(record), fields]).toEqual([true, { title: record.title, year: record.year }])
      expect(Math.abs(score - all.get(key))).toBeLessThan(slack)
      expect(best[at] - all.get(key)).toBeLessThan(2 * slack)
    }
  }
  const filters = fc.constantFrom(
    [undefined, () => true],
    [{ topic: 'rocks' }, ({ topic }) => topic === 'Rocks'],
    [{ topic: null, year: { gte: 2015 } }, ({ topic, year }) => !topic && year >= 2015],
  )
  await fc.assert(fc.property(sentences(1, 8), filters, agrees), { seed: 1, numRuns: 20 })
})

test('takes any number of words, and gives only records that have one', async () => {
  const rare = word(2900)
  const having = [...score(rare)].filter(([, score]) => score > 0).map(([key]) => key)
  const hits = await table.search(`${rare} ${'unheard of '.repeat(5000)}`, { limit: 40 })
  expect(hits.map(({ key }) => key).sort()).toEqual(having.sort())
  expect(having.length).toBeGreaterThan(0)
  const { id, title, body } = records.find(({ body }) => body.length > 250)
  expect((await table.search(`${title} ${body}`, { limit: 1 }))[0].key).toBe(id)
  for (const words of ['', '?!', 'unheard'])
    expect(await table.search(words, { limit: 1 })).toEqual([])
})

test('ignores case, accents and endings, in any script', async () => {
  const texts = ['Running RÉSUMÉS', 'Straße in Łódź', '東京は大きい', 'ΟΔΌΣ', 'ﬁnal', 'हिन्दी भाषा']
  const search = await tableOf('scripts', texts)
  const asked = ['resume runs', 'STRASSE lodz', '京', 'οδος', 'finally', 'हिन्दी']
  for (const [at, words] of asked.entries()) expect(await search(words)).toEqual([texts[at]])
})

test('stems by the language of the table', async () => {
  const texts = ['die Häuser', 'houses']
  expect(await (await tableOf('german', texts, { language: 'german' }))('Haus')).toEqual([texts[0]])
  expect(await (await tableOf('plain', texts, { language: 'none' }))('house')).toEqual([])
})

test('the last word can be a prefix, at every letter of it', async () => {
  const search = await tableOf('typing', ['running water', 'volcanic rock', 'vole', 'water'])
  for (const typed of ['ru', 'run', 'runn', 'runni', 'runnin', 'running']) {
    expect(await search(typed, { prefix: true }), typed).toEqual(['running water'])
  }
  expect((await search('vol', { prefix: true })).sort()).toEqual(['volcanic rock', 'vole'])
  expect([await search('vol'), await search('vol ', { prefix: true })]).toEqual([[], []])
})

test('a document of very many words leaves the others their ranks', async () => {
  const long = Array.from({ length: 60_000 }, (_, number) => word(number)).join(' ')
  const search = await tableOf('long', [long, `${long} extra`, `${word(7)} extra`])
  expect((await search('extra')).map(({ length }) => length)).toEqual([9, long.length + 6])
})

test('an empty table has no results', async () => {
  await server.table('empty').replace([], { kind: ARTICLES })
  expect(await client.table('empty').search('anything')).toEqual([])
  expect(await client.table('empty').find()).toEqual({ count: 0, rows: [] })
})

test('says what a table lacks, and refuses an index on one that is not public', async () => {
  await server.table('values').replace([])
  await expect(client.table('values').search('a')).rejects.toThrow('not imported with --search')
  await tableOf('unfiltered', ['a'])
  await expect(client.table('unfiltered').find()).rejects.toThrow('not imported with --filter')
  for (const access of ['known-keys', 'grants']) {
    const replacing = server.table('secret').replace([], { kind: ARTICLES, access })
    await expect(replacing).rejects.toMatchObject({ code: 'WRONG_ACCESS_MODE' })
  }
})
