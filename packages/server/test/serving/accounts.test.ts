import { once } from 'node:events'
import { writeFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { createProgram } from '../../src/cli/program.ts'
import { run } from '../cli/support.ts'
import { startServer, stopProcesses } from '../support/index.ts'

afterAll(stopProcesses)

async function setUp(options = {}) {
  const warnings: string[] = []
  const stream = { write: (line: string) => warnings.push(JSON.parse(line).msg) }
  const server = await startServer({ threads: 1, logger: { level: 'warn', stream }, ...options })
  onTestFinished(server.close)
  await server.table('things').replace([{ key: 'a', value: '1' }])
  const status = async (headers = {}, path = '/things') =>
    (await fetch(`${server.url}/v1/tables${path}`, { headers })).status
  return { ...server, warnings, status }
}

test('each account has its own limit, and a request without one counts by address', async () => {
  const { status } = await setUp({
    rateLimit: 1,
    authenticate: (request) => Boolean(Object.assign(request, { user: request.headers['x-user'] })),
    rateLimitKey: async (request) => request.user,
  })
  const users = ['ann', 'bob', '127.0.0.1', undefined]
  for (const expected of [200, 429]) {
    for (const user of users) expect(await status(user && { 'x-user': user }), user).toBe(expected)
  }
})

test('wrong admin tokens count by address, whatever account they name', async () => {
  const { status } = await setUp({ rateLimit: 1, rateLimitKey: ({ headers }) => headers['x-user'] })
  expect(await status({ authorization: 'Bearer wrong', 'x-user': 'ann' }, '')).toBe(401)
  expect(await status({ authorization: 'Bearer wrong', 'x-user': 'bob' }, '')).toBe(429)
})

test('a key that would put all accounts together is an error', async () => {
  const { status, warnings } = await setUp({ rateLimitKey: () => ({ id: 7 }) })
  expect(await status()).toBe(500)
  expect(warnings).toEqual(['request failed'])
})

test.each([
  [{}, 1],
  [{ trustProxy: '192.0.2.9' }, 1],
  [{ trustProxy: '127.0.0.1' }, 0],
  [{ rateLimitKey: () => 7 }, 0],
])('with %o, forwarded requests cause %i warnings', async (options, count) => {
  const { status, warnings } = await setUp(options)
  await status()
  expect(warnings).toEqual([])
  for (const address of ['192.0.2.1', '192.0.2.2']) await status({ 'x-forwarded-for': address })
  expect(warnings).toEqual(Array(count).fill(expect.stringContaining('--trust-proxy')))
})

test('cookies may come from a named origin, and never through *', async () => {
  const [named, other] = ['https://app.example', 'https://other.example']
  for (const cors of [[named], ['*'], ['*', named]]) {
    const { url } = await setUp({ cors })
    for (const method of ['OPTIONS', 'GET']) {
      for (const origin of [named, other, '*', 'null']) {
        const { headers } = await fetch(`${url}/v1/tables/things`, { method, headers: { origin } })
        const isNamed = origin === named && cors.includes(named)
        expect([
          headers.get('access-control-allow-origin'),
          headers.get('access-control-allow-credentials'),
        ]).toEqual(isNamed ? [named, 'true'] : [cors.includes('*') ? '*' : null, null])
      }
    }
  }
})

test('--header reaches the app from lookups and admin commands', async () => {
  const { url, data } = await setUp({
    authenticate: ({ headers }) => headers['x-key'] === 'a: b' && headers['x-team'] === 'red',
  })
  await writeFile(join(data, 'headers'), '\ufeffX-Key: a: b\r\n\r\n')
  const flags = ['--url', url, '--header', `@${join(data, 'headers')}`, '--header', 'X-Team:red']
  for (const command of ['put things a 2', 'get things a', 'export things']) {
    const words = command.split(' ')
    expect((await run([...words, '--url', url])).stderr).toContain('UNAUTHORIZED')
    expect(await run([...words, ...flags])).toMatchObject({ code: 0, stderr: '' })
  }
  const refused = async (...more: string[]) => (await run(['tables', ...more])).stderr
  expect(await refused('--url', url, '--header', 'Authorization: x')).toContain('admin token')
  expect(await refused('--url', url, '--header', 'X-Key')).toContain('Name: value')
  expect(await refused('--header', 'X-Key: a')).toContain('--header needs --url')
})

test('every command that takes --url takes --header', () => {
  const taking = (flag: string) =>
    createProgram()
      .commands.filter(({ options }) => options.some(({ long }) => long === flag))
      .map((command) => command.name())
  expect(taking('--url')).toContain('get')
  expect(taking('--header')).toEqual(taking('--url'))
})

test("an admin command names a gateway's refusal", async () => {
  const gateway = createServer((_request, response) => response.writeHead(413).end('<html>'))
  await once(gateway.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void gateway.close())
  const url = `http://127.0.0.1:${gateway.address().port}`
  expect((await run(['put', 't', 'a', 'b', '--url', url])).stderr).toContain('client_max_body_size')
})
