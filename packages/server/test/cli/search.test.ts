import { afterAll, beforeAll, expect, test } from 'vitest'
import { ARTICLES, rowsOf } from '../records/corpus.ts'
import { VOLCANOES } from '../records/volcanoes.ts'
import { startServer, stopProcesses, type TestServer } from '../support/index.ts'
import { run } from './support.ts'

let server: TestServer

const search = (...args: string[]) => run(['search', ...args, '--url', server.url])
const keysIn = ({ stdout }) => stdout.match(/^[^\t]+(?=\t)/gm)

beforeAll(async () => {
  server = await startServer()
  await server.table('docs').replace(rowsOf(VOLCANOES), { kind: ARTICLES })
  await server.table('plain').replace(rowsOf(VOLCANOES))
})

afterAll(async () => {
  await stopProcesses()
  await server.close()
})

test('words give the best records, a line each', async () => {
  expect(await search('docs', 'volcano', 'geothermal')).toEqual({
    code: 0,
    stdout: 'hekla\t{"title":"Volcanoes","year":2004}\nio\t{"title":"Moons","year":1979}\n',
    stderr: '',
  })
  expect(keysIn(await search('docs', 'volcano', '--where', '{"topic":"Stars"}'))).toEqual(['io'])
  const { stdout } = await search('docs', 'volc', '--prefix', '--limit', '1', '--json')
  expect(JSON.parse(stdout)).toEqual({
    hits: [{ key: 'hekla', score: expect.any(Number), fields: { title: 'Volcanoes', year: 2004 } }],
  })
})

test('without words, records are counted and paged', async () => {
  const recent = ['docs', '--where', '{"year":{"gte":2000}}']
  expect(await search(...recent, '--offset', '1')).toEqual({
    code: 0,
    stdout: '"two\\nlines"\t{"title":"Yeast","year":2010}\n',
    stderr: 'blindkv: 2 matching records\n',
  })
  expect(await search(...recent, '--limit', '0', '--json')).toEqual({
    code: 0,
    stdout: '{"count":2,"rows":[]}\n',
    stderr: '',
  })
})

test.each([[['glacier']], [['']], [['--where', '{"year":1}']]])('%j exits with 1', async (args) => {
  const stderr = 'blindkv: nothing matches\n'
  expect(await search('docs', ...args)).toEqual({ code: 1, stdout: '', stderr })
})

test.each([
  ['WRONG_KIND', 'plain', 'secret'],
  ['UNKNOWN_TABLE', 'missing', 'secret'],
  ['BAD_WHERE', 'docs', '--where', '{topic: secret}'],
  ['BAD_WHERE', 'docs', '--where', '{"colour":"secret"}'],
  ['BAD_USAGE', 'docs', '--where', '{"year":2004}', '--where', '{"topic":"secret"}'],
  ['BAD_USAGE', 'docs', 'secret', '--offset', '1'],
  ['BAD_USAGE', 'docs', 'secret', '--limit', '0'],
  ['BAD_USAGE', 'docs', '--prefix'],
])('%s exits with 2 and prints no result, in case %#', async (code, ...args) => {
  const result = await search(...args, '--json')
  expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(code) })
  expect(result.stderr).not.toContain('secret')
})

test('after refresh, a search sees every write', async () => {
  await server.table('live').replace(rowsOf(VOLCANOES), { kind: ARTICLES })
  await server.table('live').put('new', JSON.stringify({ title: 'Glaciers' }))
  const refresh = (table: string) => run(['refresh', table, '--url', server.url])
  expect(await refresh('live')).toMatchObject({ code: 0, stderr: '' })
  expect(keysIn(await search('live', 'glacier'))).toEqual(['new'])
  expect(await refresh('missing')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('UNKNOWN_TABLE'),
  })
})
