// A key that is misread would come back as "absent", so whatever has two readings is refused.
import type { FastifyReply, FastifyRequest } from 'fastify'
import { bufferOf } from '../rows/chunk.ts'
import { badRequest } from './failures.ts'
import type { TableRoutes } from './route.ts'

const ENCODED = /^[!-~]*$/

function keyInPath({ url, params }: FastifyRequest): string {
  const key = (params as { '*': string })['*']
  if (/[?#]/.test(url) || !ENCODED.test(url)) {
    throw badRequest('percent-encode the key, with any "?" or "#" in it')
  }
  // This is what many HTTP clients make of the key ".".
  if (key === '') throw badRequest('the path has no key. Ask for "" or "." as rows?key=')
  return key
}

/** Fastify's parser lets a broken escape pass as text. */
function keyInQuery({ url }: FastifyRequest): string {
  const [, encoded] = /^[^?]*\?key=([^&#]*)$/.exec(url) ?? []
  if (encoded === undefined || !ENCODED.test(encoded)) {
    throw badRequest('give one percent-encoded key, as rows/KEY or as rows?key=KEY')
  }
  try {
    return decodeURIComponent(encoded.replaceAll('+', ' '))
  } catch {
    throw badRequest('the key is not percent-encoded UTF-8')
  }
}

export const rowRoutes: TableRoutes = async (app, { tableOf }) => {
  async function send(key: string, request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const { table, options } = tableOf(request)
    const value = await table.get(key, options)
    if (value === undefined) return reply.code(404).send({ absent: true })
    return reply.type('application/octet-stream').send(bufferOf(value))
  }
  app.get('/rows/*', async (request, reply) => send(keyInPath(request), request, reply))
  // HTTP clients resolve "." and ".." in a path, even when they are escaped.
  app.get('/rows', async (request, reply) => send(keyInQuery(request), request, reply))
}
