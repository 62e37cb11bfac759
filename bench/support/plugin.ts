import { blindkv } from '@blindkv/server'
import Fastify from 'fastify'

/** Serves a data folder from an app in this process, while `work` runs. */
export async function withPlugin(
  data: string,
  work: (url: string) => Promise<void>,
): Promise<void> {
  const app = Fastify()
  await app.register(blindkv, { data, threads: 1, rateLimit: 0 })
  const url = await app.listen({ host: '127.0.0.1', port: 0 })
  await app.blindkv.loaded
  await work(url).finally(() => app.close())
}
