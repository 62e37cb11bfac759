// A password that is misread would come back as "never seen", so a likely slip is refused.
import { isUtf8 } from 'node:buffer'
import { checkPassword } from '@blindkv/client-wasm'
import type { FastifyRequest } from 'fastify'
import { badRequest } from './failures.ts'
import { type RawBody, type TableRoutes, takeRawBodies } from './route.ts'

/** Content types, each with what its body looks like when the password is a field in it. */
const WRAPPINGS: readonly (readonly [type: RegExp, body: RegExp])[] = [
  [/json/i, /^\s*\{.*"password"\s*:/is],
  [/urlencoded/i, /(^|&)password=/i],
  [/multipart/i, /\r\ncontent-disposition:/i],
]

function passwordIn({ body, raw }: FastifyRequest<RawBody>): string {
  if (body && !isUtf8(body)) throw badRequest('the password is not UTF-8')
  // `echo` and editors add a line break, which no password field can hold.
  const password = new TextDecoder().decode(body).replace(/\r?\n$/, '')
  if (password === '') throw badRequest('the body is empty: send the password as the body')
  const type = raw.headers['content-type'] ?? ''
  if (WRAPPINGS.some(([types, shape]) => types.test(type) && shape.test(password))) {
    throw badRequest('the body has the password as a field: send it alone, as text/plain')
  }
  return password
}

export const passwordRoutes: TableRoutes = async (app, { tableOf }) => {
  takeRawBodies(app)

  app.post<RawBody>('/check-password', async (request) => {
    const { table, options } = tableOf(request)
    return { count: await checkPassword(table, passwordIn(request), options) }
  })
}
