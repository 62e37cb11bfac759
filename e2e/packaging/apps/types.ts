import { BlindKvError, checkPassword, connect, type LookupProgress } from '@blindkv/client-wasm'

const stages: LookupProgress['stage'][] = []
const client = await connect('http://localhost', {
  keyStore: new Map<string, string>(),
  fetch,
  onProgress: ({ stage }) => stages.push(stage),
})
export const row: { price: number } | undefined = await client.table('a').getJson('b')
export const count: number = await checkPassword(client.table('a'), 'b')
// @ts-expect-error A key is a string.
await client.table('a').get(1)
// @ts-expect-error Codes come from the catalogue.
export const error = new BlindKvError('NO_SUCH_CODE')
