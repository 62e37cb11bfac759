import { blindkv } from '@blindkv/server'
import Fastify, { type FastifyRequest } from 'fastify'

// The app that you have: its own sign-in, and its own routes.
const app = Fastify()
const sessions = new Map([
  ['reader-session', 'reader'],
  ['editor-session', 'editor'],
])
const roleOf = ({ headers }: FastifyRequest) => sessions.get(String(headers['x-session']))
app.get('/', async () => ({ app: 'pharmacy' }))

// Private lookups under /private, for anyone who is signed in.
await app.register(blindkv, {
  data: 'blindkv-data',
  prefix: '/private',
  authenticate: (request) => roleOf(request) !== undefined,
})

// Tables stay in the data folder, so this one is created on the first run alone.
const stock = app.blindkv.table('stock')
if (!(await app.blindkv.tables()).some(({ name }) => name === 'stock')) {
  await stock.replace([{ key: 'insulin', value: '{"packs":12}' }], { ignoreCase: true })
}

// Your own routes can write. The next lookup sees the change.
app.put<{ Params: { medicine: string } }>('/stock/:medicine', async (request, reply) => {
  if (roleOf(request) !== 'editor') return reply.code(403).send({ error: 'Editors only' })
  return { version: await stock.put(request.params.medicine, JSON.stringify(request.body)) }
})

console.log(await app.listen({ host: '127.0.0.1', port: Number(process.env.PORT ?? 3000) }))
