import { afterAll, beforeAll, expect, test } from 'vitest'
import { ARTICLES, rowsOf } from '../records/corpus.ts'
import { VOLCANOES } from '../records/volcanoes.ts'
import { startCli, startServer, stopProcesses, type TestServer } from '../support/index.ts'

const HEKLA = { key: 'hekla', fields: { title: 'Volcanoes', year: 2004 } }
let server: TestServer
let proxy: ReturnType<typeof startCli>
let url: string

async function post(path: string, question: unknown, type = 'application/json') {
  const body = typeof question === 'string' ? question : JSON.stringify(question)
  const init = { method: 'POST', body, headers: { 'content-type': type } }
  const response = await fetch(`${url}/tables/${path}`, init)
  return [response.status, await response.json()]
}

beforeAll(async () => {
  server = await startServer()
  await server.table('docs').replace(rowsOf(VOLCANOES), { kind: ARTICLES })
  await server.table('plain').replace(rowsOf(VOLCANOES))
  proxy = startCli(['proxy', '--url', server.url, '--port', '0'])
  url = await proxy.printed(/^http:\S+(?=\n)/)
})

afterAll(async () => {
  await stopProcesses()
  await server.close()
})

test('a search gives hits, whatever the content type', async () => {
  const question = { words: 'volc', prefix: true, where: { year: { gte: 2000 } }, limit: 3 }
  const hits = [{ ...HEKLA, score: expect.any(Number) }]
  for (const type of ['application/json', 'application/x-www-form-urlencoded']) {
    expect(await post('docs/search', question, type)).toEqual([200, { hits }])
  }
  expect(await post('docs/search', { words: 'volc' })).toEqual([200, { hits: [] }])
})

test('a find gives the count and a page', async () => {
  const where = { topic: { not: 'Stars' } }
  expect(await post('docs/find', { where, limit: 1 })).toEqual([200, { count: 2, rows: [HEKLA] }])
  expect(await post('docs/find', { offset: 3 })).toEqual([200, { count: 3, rows: [] }])
})

test('a failure is never a result, and quotes nothing that was asked', async () => {
  for (const [status, code, path, question] of [
    [400, 'BAD_REQUEST', 'docs/search', 'secret'],
    [400, 'BAD_REQUEST', 'docs/search', {}],
    [400, 'BAD_REQUEST', 'docs/search', { words: ['secret'] }],
    [400, 'BAD_REQUEST', 'docs/search', { words: 'a', prefix: 'secret' }],
    [400, 'BAD_REQUEST', 'docs/search', { words: 'secret', offset: 1 }],
    [400, 'BAD_REQUEST', 'docs/find', ''],
    [400, 'BAD_REQUEST', 'docs/find', []],
    [400, 'BAD_REQUEST', 'docs/find', { topic: 'secret' }],
    [400, 'BAD_OPTION', 'docs/find', { limit: 'secret' }],
    [400, 'BAD_WHERE', 'docs/find', { where: 'secret' }],
    [400, 'BAD_WHERE', 'docs/find', { where: { year: 'secret' } }],
    [502, 'WRONG_KIND', 'plain/search', { words: 'secret' }],
    [502, 'UNKNOWN_TABLE', 'missing/find', { where: { topic: 'secret' } }],
  ]) {
    const message = expect.not.stringContaining('secret')
    expect(await post(path, question)).toEqual([status, { code, message }])
  }
  await proxy.printed(/UNKNOWN_TABLE/)
  expect(proxy.output.stderr).not.toContain('secret')
})
