import { expect, onTestFinished, test } from 'vitest'
import { adminOf, refusal, startServer } from '../support/index.ts'

test('granted keys and members are listed as the addon stored them', async () => {
  const server = await startServer({ threads: 1, epochSeconds: 0 })
  onTestFinished(server.close)
  const table = server.table('prices')
  await table.replace([{ key: 'a', value: '1' }], { access: 'grants', ignoreCase: true })
  expect(await table.grantedKeys()).toEqual([])

  // Counts and lengths of one, two and three bytes.
  const odd = ['', 'b\nc', 'k'.repeat(128), 'k'.repeat(20_000), 'é']
  const many = Array.from({ length: 300 }, (_, index) => `${1000 + index}`)
  await table.grant({ keys: [...odd, 'Gone'] })
  await table.revoke({ keys: ['gone'] })
  await table.setGroup('many', many)
  await table.setGroup('none', [])
  await table.setGroup('some', ['Z', 'a'])
  expect(await table.grantedKeys()).toEqual(odd)
  expect(await table.groupKeys('many')).toEqual(many)
  expect(await table.groupKeys('none')).toEqual([])

  const { send } = adminOf(server.url, 'prices')
  expect(await (await send('GET', '/groups/some')).json()).toEqual({ keys: ['a', 'z'] })
  expect(await (await send('GET', '/grants')).json()).toEqual({ keys: odd })
  expect(await refusal(send('GET', '/groups/other'))).toEqual([404, 'UNKNOWN_GROUP'])
  await table.replace([], { access: 'public' })
  expect(await refusal(send('GET', '/grants'))).toEqual([409, 'WRONG_ACCESS_MODE'])
})
