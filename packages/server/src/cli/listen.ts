import { BlindKvError } from '@blindkv/shared'
import type { FastifyInstance } from 'fastify'

/** Resolves to the app's URL. */
export function listen(app: FastifyInstance, host: string, port: number): Promise<string> {
  return app.listen({ host, port }).catch((error: Error) => {
    throw new BlindKvError('BAD_OPTION', `cannot listen on ${host}:${port}: ${error.message}`)
  })
}
