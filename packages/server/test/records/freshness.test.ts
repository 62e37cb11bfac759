import { setTimeout as sleep } from 'node:timers/promises'
import { connect } from '@blindkv/client-wasm'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import {
  AS_ADMIN,
  recordingClient,
  removeFolder,
  spawnWorker,
  startNats,
  startServer,
  stopProcesses,
  temporaryFolder,
  whileDoing,
} from '../support/index.ts'
import { ARTICLES, articles, rowsOf, word } from './corpus.ts'

const oneMachine = async (data: string) => ({ data })

async function aCluster(folder: string) {
  const { url } = await startNats(folder)
  await Promise.all([0, 1].map((shard) => spawnWorker(url, shard, ['--data', folder])))
  return { nats: { url }, shards: 2 }
}

const article = (title: string, body = '') => JSON.stringify({ title, body, year: 1 })
const keysOf = (hits: { key: string }[]) => hits.map(({ key }) => key)

describe.each([oneMachine, aCluster].map((setUp) => [setUp.name, setUp]))('on %s', (_, setUp) => {
  let [folder, options, server, client, wire] = []
  beforeAll(async () => {
    folder = await temporaryFolder()
    options = await setUp(folder)
    server = await startServer(options)
    ;({ client, wire } = await recordingClient(server.url))
  })
  afterAll(async () => {
    await client.close()
    await server.close()
    await stopProcesses()
    await removeFolder(folder)
  })
  const search = async (table: string, words: string) =>
    keysOf(await client.table(table).search(words, { limit: 2 }))
  async function restart() {
    await server.close()
    server = await startServer(options)
    wire.url = server.url
  }

  test('get sees a write at once, and search by itself or when a caller waits', async () => {
    // Three pages, so that both shards have some.
    await server.table('t').replace(rowsOf(await articles(9000)), { kind: ARTICLES })
    await server.table('t').put('new', article('zebra'))
    expect(await client.table('t').has('new')).toBe(true)
    await expect.poll(() => search('t', 'zebra'), { timeout: 60_000 }).toEqual(['new'])

    await server.table('t').batch([
      { key: 'new', delete: true },
      { key: 'z', value: article('zebra') },
    ])
    const waiting = await fetch(`${server.url}/v1/tables/t/refresh`, {
      method: 'POST',
      headers: AS_ADMIN,
    })
    expect(waiting.status).toBe(204)
    // The rows keep their layout, so a lookup by key needs no new manifest.
    expect(await wire.during(() => client.table('t').get('z'))).toHaveLength(1)
    expect(await search('t', 'zebra')).toEqual(['z'])
    expect((await client.table('t').find({ limit: 0 })).count).toBe(9001)

    await server.table('t').refresh()
    expect(await wire.during(() => search('t', 'zebra'))).toHaveLength(2)
  })

  test('a write just before a stop is in the index after the next start', async () => {
    await server.table('late').replace([], { kind: ARTICLES })
    await server.table('late').put('k', article('okapi'))
    await restart()
    await expect.poll(() => search('late', 'okapi'), { timeout: 60_000 }).toEqual(['k'])
  })

  test('a slow client neither fails nor mixes builds while writes go on', async () => {
    await server.table('busy').replace([{ key: 'm', value: article('yak') }], { kind: ARTICLES })
    const slow = await connect(server.url, {
      keyStore: 'memory',
      fetch: (url, init) => sleep(url.includes('part=') ? 900 : 0).then(() => fetch(url, init)),
    })
    onTestFinished(() => slow.close())
    async function searchTwice() {
      for (const _ of [1, 2]) expect(keysOf(await slow.table('busy').search('yak'))).toEqual(['m'])
    }
    let count = 0
    // Each moves the yak to another number.
    await whileDoing(searchTwice(), async () => {
      await server.table('busy').put(`a${count}`, article(word(count++)))
      await sleep(100)
    })
    expect(count).toBeGreaterThan(10)
  })

  test('rows go on serving when writes take the index past a limit', async () => {
    const wordy = (first: number) =>
      article('wordy', Array.from({ length: 100_000 }, (_, at) => word(first + at)).join(' '))
    const rows = Array.from({ length: 11 }, (_, at) => ({ key: `${at}`, value: wordy(at * 1e5) }))
    const kind = { name: 'records', search: { language: 'none' } }
    const tooLarge = {
      code: 'TABLE_TOO_LARGE',
      message: expect.stringMatching(/1,048,576 distinct words/),
    }
    await expect(server.table('big').replace(rows, { kind })).rejects.toMatchObject(tooLarge)

    // The same lengths, so that the writes fit the layout.
    const short = rows.map(({ key, value }) => ({
      key,
      value: article('wordy', '-'.repeat(value.length)),
    }))
    await server.table('big').replace(short, { kind })
    await server.table('big').batch(rows)
    await expect(server.table('big').refresh()).rejects.toMatchObject(tooLarge)
    await restart()
    expect(await client.table('big').has('3')).toBe(true)
    await server.table('big').batch(rows.slice(1).map(({ key }) => ({ key, delete: true })))
    await server.table('big').refresh()
    expect(await search('big', 'wordy')).toEqual(['0'])
  })
})
