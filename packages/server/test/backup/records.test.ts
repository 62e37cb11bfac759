import { join } from 'node:path'
import { connect } from '@blindkv/client-wasm'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { run } from '../cli/support.ts'
import { ARTICLES, articles, rowsOf, word } from '../records/corpus.ts'
import {
  removeFolder,
  spawnWorker,
  startNats,
  startServer,
  stopProcesses,
  type TestServer,
  temporaryFolder,
} from '../support/index.ts'

const KIND = { ...ARTICLES, search: { ...ARTICLES.search, language: 'french' } }
const WHERE = { year: { gte: 2005 }, topic: 'Rocks' }
let folder: string

async function answersOf({ url }: TestServer) {
  const client = await connect(url, { keyStore: 'memory' })
  onTestFinished(() => client.close())
  const table = client.table('docs')
  const keysFor = async (words: string, options = {}) =>
    (await table.search(words, options)).map(({ key }) => key)
  return {
    // Only the French stemmer takes "chevaux" to "cheval".
    stemmed: await keysFor('cheval'),
    filtered: (await keysFor(word(7), { where: WHERE, limit: 50 })).sort(),
    found: await table.find({ where: WHERE }),
  }
}

async function succeed(...args: string[]) {
  expect(await run(args)).toMatchObject({ code: 0, stderr: '' })
}

async function expectRestored(host: TestServer, original: object) {
  expect(await answersOf(host)).toEqual(original)
  await host.table('docs').delete('late')
  await host.table('docs').refresh()
  expect((await answersOf(host)).stemmed).toEqual([])
}

async function serve(options = {}) {
  const host = await startServer({ threads: 1, ...options })
  onTestFinished(() => host.close())
  return host
}

beforeAll(async () => {
  folder = await temporaryFolder()
})

afterAll(async () => {
  await stopProcesses()
  await removeFolder(folder)
})

test('a table is searched as before once it is restored, and its index follows writes', async () => {
  const [file, data] = [join(folder, 'docs.backup'), join(folder, 'restored')]
  const source = await serve()
  await source.table('docs').replace(rowsOf(await articles(300)), { kind: KIND })
  await source.table('docs').put('late', JSON.stringify({ title: 'Les chevaux' }))
  await succeed('backup', file, '--url', source.url)
  await source.table('docs').refresh()
  const original = await answersOf(source)
  expect(original.stemmed).toEqual(['late'])
  expect(Math.min(original.filtered.length, original.found.count)).toBeGreaterThan(5)

  await succeed('restore', file, '--data', data)
  await expectRestored(await serve({ data }), original)

  const { url } = await startNats(folder)
  await Promise.all([spawnWorker(url, 0), spawnWorker(url, 1)])
  const cluster = await serve({ nats: { url }, shards: 2 })
  await succeed('restore', file, '--url', cluster.url)
  await expectRestored(cluster, original)
})
