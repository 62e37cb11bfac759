import { expect, test } from 'vitest'
import { coded, FRUIT, rowsOf, useServer, watchedClient } from './harness.ts'

const server = useServer()
const texts = (values) => values.map((value) => value && Buffer.from(value).toString())

async function openFruit(access) {
  const admin = server.app.blindkv.table(access)
  await admin.replace(rowsOf(FRUIT), { access })
  const { client, requests } = await watchedClient(server.url)
  const table = client.table(access)
  const grantFor = async (keys) =>
    access === 'grants' ? (await admin.grant({ keys })).grants : undefined
  const sizes = () => requests.splice(0).map(({ url, body }) => [url, body.length])
  return { table, grantFor, sizes }
}

test.each(['public', 'known-keys', 'grants'])(
  'padTo hides the count on a %s table',
  async (access) => {
    const { table, grantFor, sizes } = await openFruit(access)
    const keys = ['apple', 'kiwi', 'banana']
    const grants = await grantFor(keys)
    await table.prepare()
    sizes()
    await table.getMany(keys, { grant: grants })
    const unpadded = sizes()
    for (const count of [0, 1, 2, 3]) {
      const grant = grants?.slice(0, count)
      const values = await table.getMany(keys.slice(0, count), { padTo: 3, grant })
      expect(texts(values)).toEqual(['red', undefined, 'yellow'].slice(0, count))
      expect(sizes()).toEqual(unpadded)
    }
  },
)

test("a denial counts the app's keys, and not the padding", async () => {
  const { table, grantFor } = await openFruit('grants')
  const [grant] = await grantFor(['apple'])
  const lookup = table.getMany(['banana', 'apple'], { padTo: 4, grant })
  await expect(lookup).rejects.toThrow(/covers key 1 of 2$/)
})

test('a padTo that cannot be kept is refused before anything is sent', async () => {
  const { fruit, traffic } = await watchedClient(server.url)
  for (const padTo of [0, 1.5, '8', null, 257]) {
    await expect(fruit.getMany(['a'], { padTo })).rejects.toMatchObject(coded('BAD_OPTION'))
  }
  const tooMany = fruit.getMany(['a', 'b'], { padTo: 1 })
  await expect(tooMany).rejects.toMatchObject(coded('TOO_MANY_KEYS'))
  expect(traffic()).toEqual([])
})
