import { readFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { blindkv } from '@blindkv/server'
import formBody from '@fastify/formbody'
import fastifyStatic from '@fastify/static'
import { transform } from 'esbuild'
import Fastify from 'fastify'

const app = Fastify()
await app.register(blindkv, { data: 'blindkv-data' })

// A bundler would do this for you. Here the page loads the SDK's files as they are, and
// form.ts without its types.
const sdk = dirname(fileURLToPath(import.meta.resolve('@blindkv/client-wasm/worker.js')))
await app.register(fastifyStatic, { root: sdk, prefix: '/sdk/', decorateReply: false })
await app.register(fastifyStatic, { root: join(import.meta.dirname, 'public') })
const form = await transform(await readFile(join(import.meta.dirname, 'form.ts')), { loader: 'ts' })
app.get('/form.js', (_request, reply) => reply.type('text/javascript').send(form.code))

// Your own sign-up goes here.
await app.register(formBody)
app.post<{ Body: { email: string } }>('/sign-up', async ({ body }) => `Welcome, ${body.email}`)

console.log(await app.listen({ host: '127.0.0.1', port: Number(process.env.PORT ?? 3000) }))
