import { startServer } from '../../packages/server/test/support/server.ts'
import { expect, lookUpApple, test } from './fixtures.ts'

test('cookies and fresh headers reach another origin, on every kind of request', async ({
  page,
  context,
  site,
}) => {
  const tokens = []
  const server = await startServer({
    cors: [site.url],
    authenticate: ({ headers }) => {
      tokens.push(headers['x-token'])
      return headers.cookie === 'session=ann'
    },
  })
  try {
    await server.table('fruit').replace([{ key: 'apple', value: 'red' }])
    await context.addCookies([{ name: 'session', value: 'ann', url: server.url }])
    await page.goto(site.url)
    const outcomes = await page.evaluate(async (url) => {
      let asked = 0
      const headers = async () => ({ 'x-token': String(++asked) })
      const outcomes = []
      for (const credentials of [undefined, 'include']) {
        const fruit = (await sdk.connect(url, { credentials, headers })).table('fruit')
        outcomes.push(await fruit.getText('apple').catch(({ code, status }) => [code, status]))
      }
      return outcomes
    }, server.url)
    expect(outcomes).toEqual([['UNAUTHORIZED', 401], 'red'])
    expect(tokens).toEqual(['1', '2', '3', '4'])
  } finally {
    await server.close()
  }
})

test('cookies for a server that allows * say what to change', async ({ page, site, server }) => {
  await page.goto(site.url)
  const outcome = await lookUpApple(page, server, { credentials: 'include' })
  expect(outcome).toMatch(/^NETWORK_ERROR: .*--cors allows this page by name/)
})

test("a proxy's answers to a long upload are named", async ({ page, site, server }) => {
  const manifest = await (await fetch(`${server}/v1/tables/fruit`)).text()
  site.files['/v1/tables/fruit'] = manifest
  await page.goto(site.url)
  const afterBody = (answer) => (response) =>
    response.req.resume().on('end', () => answer(response))
  const flood = Buffer.alloc(2 ** 20)
  for (const [answer, error] of [
    [(response) => response.writeHead(413).end('<h1>Too large'), /^BODY_TOO_LARGE: .*proxy/],
    [(response) => response.writeHead(502).write(flood), /^SERVER_UNREACHABLE: .*502/],
    [(response) => response.write(flood), /^BAD_REPLY: .*sent over/],
    [(response) => response.writeHead(204).end(), /^UNEXPECTED_RESPONSE: .*no key identifier/],
    [(response) => response.destroy(), /^NETWORK_ERROR: .*broke off.*proxy takes bodies/],
  ] as const) {
    site.overrides['/v1/keys/bucket'] = afterBody(answer)
    expect(await lookUpApple(page, site.url)).toMatch(error)
  }
})
