import { startServer } from '../../packages/server/test/support/server.ts'
import vectors from '../../packages/shared/test/vectors/access.json' with { type: 'json' }
import { expect, test } from './fixtures.ts'

test('a page uses grants and checks credentials', async ({ page, site }) => {
  const server = await startServer({ cors: ['*'] })
  try {
    const { username, password, key } = vectors.credentials
    await server
      .table('leaks')
      .replace([{ key, value: '' }], { access: 'known-keys', kind: { name: 'credentials' } })
    await server.table('prices').replace([{ key: 'AAPL', value: '10' }], { access: 'grants' })
    const [grant] = (await server.table('prices').grant({ keys: ['AAPL'] })).grants
    await page.goto(site.url)
    const outcomes = await page.evaluate(
      async ([url, grant, username, password]) => {
        const client = await sdk.connect(url)
        const [prices, leaks] = [client.table('prices'), client.table('leaks')]
        return [
          await prices.getText('AAPL', { grant }),
          await prices.getText('AAPL').catch((error) => error.code),
          await sdk.checkCredentials(leaks, username, password),
          await sdk.checkCredentials(leaks, username, 'another password'),
        ]
      },
      [server.url, grant, username, password],
    )
    expect(outcomes).toEqual(['10', 'ACCESS_DENIED', true, false])
  } finally {
    await server.close()
  }
})
