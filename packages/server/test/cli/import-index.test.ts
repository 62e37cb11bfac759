import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { sum } from '@blindkv/shared'
import { afterAll, expect, test } from 'vitest'
import { folderTarget } from '../../src/cli/targets/folder-target.ts'
import {
  recordingClient,
  removeFolder,
  spawnServer,
  stopProcesses,
  temporaryFolder,
} from '../support/index.ts'
import { run } from './support.ts'

const ARTICLES = [
  { id: 'a', Title: 'Volcanoes', body: 'Hot rocks flow', year: '2,001', topic: 'Rocks' },
  { id: 'b', Title: 'Stars', body: 'Hot gas', year: '1,999.0', topic: 'Sky' },
  { id: 'c', Title: 'Comets', body: 'Ice', year: 'NA' },
]
const LINES = ARTICLES.map((article) => JSON.stringify(article)).join('\n')
const FLAGS = '--search title,body --filter year:number,topic --show title'.split(' ')

const folder = await temporaryFolder()
const data = join(folder, 'data')
await run(['import', 'empty', '-', '--data', join(folder, 'served')], '[]')
const { url } = await spawnServer(['--data', join(folder, 'served')])
const { client, wire } = await recordingClient(url)
afterAll(async () => {
  await client.close()
  await stopProcesses()
  await removeFolder(folder)
})

test('records go to a server, and a search costs what the summary says', async () => {
  const { stdout } = await run(['import', 'docs', '-', '--url', url, ...FLAGS], LINES)
  expect(stdout).toContain('of "Title", "body", stemmed as english')
  expect(stdout).toContain('"year" as number-point, "topic" as text')
  const docs = client.table('docs')
  expect(await docs.search('hot', { where: { year: { gt: 2000 } } })).toMatchObject([
    { key: 'a', fields: { Title: 'Volcanoes' } },
  ])
  const lookups = wire.exchanges.filter(({ path }) => path.endsWith('/lookup'))
  const [up, down] = ['sent', 'received'].map((way) => sum(lookups.map((x) => x[way].length)))
  const stated = /Search +([\d.]+) kB up, ([\d.]+) kB down/.exec(stdout).slice(1)
  expect(up / 1000 / Number(stated[0])).toBeCloseTo(1, 1)
  expect(down / 1000 / Number(stated[1])).toBeCloseTo(1, 1)
  expect((await docs.find({ where: { year: null } })).count).toBe(1)

  const write = await run(['put', 'docs', 'd', '{"year":"soon"}', '--url', url])
  expect(write.stderr).toMatch(/BAD_ROWS.*index: "year" has a value that is not a number/)
  const removal = ['--no-search', '--no-filter']
  expect((await run(['import', 'docs', '-', '--url', url, ...removal], LINES)).code).toBe(0)
  expect((await run(['put', 'docs', 'd', 'anything', '--url', url])).code).toBe(0)
})

test('a folder of pages is searched by its text, and shows its titles', async () => {
  const site = join(folder, 'site')
  await mkdir(site)
  await writeFile(join(site, 'a.html'), '<title>Tea</title><p class="coffee">Green leaves')
  await writeFile(join(site, 'b.md'), '# Beans\n\nFor [coffee](leaves.html)')
  await writeFile(join(site, 'c.bin'), '\0coffee')
  expect((await run(['import', 'pages', site, '--search', '--url', url])).stderr).toBe('')
  expect(await client.table('pages').search('coffee')).toMatchObject([
    { key: 'b.md', fields: { title: 'Beans' } },
  ])
})

test('a data folder stores the settled index, which a replacement keeps', async () => {
  const replace = (...flags: string[]) => run(['import', 't', '-', '--data', data, ...flags], LINES)
  const stored = async () => (await folderTarget(data).tables())[0].kind
  expect((await replace(...FLAGS)).stdout).toMatch(/Search .* up, .* down.*Find .* up/s)
  const kind = {
    name: 'records',
    values: 'json',
    search: { columns: ['Title', 'body'], language: 'english' },
    filters: [
      { column: 'year', type: 'number', decimal: '.' },
      { column: 'topic', type: 'text' },
    ],
    show: ['Title'],
  }
  expect(await stored()).toEqual(kind)
  expect((await replace('--access', 'grants')).stderr).toMatch(/WRONG_ACCESS_MODE.*--no-search/)
  await replace('--language', 'none')
  expect(await stored()).toEqual({ ...kind, search: { ...kind.search, language: 'none' } })
  await replace('--no-search', '--no-filter', '--access', 'known-keys')
  expect(await stored()).toEqual({ name: 'values' })
})
