import type { IncomingMessage } from 'node:http'
import { Readable } from 'node:stream'
import { json as readJson } from 'node:stream/consumers'
import { BlindKvError, isErrorCode } from '@blindkv/shared'
import { checkTableName } from '../rows/limits.ts'

export interface AdminBody {
  readonly json?: unknown
  readonly body?: Iterable<Uint8Array>
}

/** A URL parser would resolve a name such as `..`, and the request would reach another route. */
export function tablePath(table: string, ...steps: string[]): string {
  checkTableName(table)
  return ['/v1/tables', table, ...steps.map(encodeURIComponent)].join('/')
}

function adminToken(): string {
  const token = process.env.BLINDKV_ADMIN_TOKEN
  if (token) return token
  throw new BlindKvError('UNAUTHORIZED', "set BLINDKV_ADMIN_TOKEN to the server's admin token")
}

/** Not `fetch`, which gives up after five minutes: a large table may take longer to build. */
async function send(
  target: URL,
  method: string,
  { json, body }: AdminBody,
): Promise<IncomingMessage> {
  const { request } = await (target.protocol === 'https:'
    ? import('node:https')
    : import('node:http'))
  const headers: Record<string, string> = { authorization: `Bearer ${adminToken()}` }
  if (body) headers['content-type'] = 'application/octet-stream'
  else if (json !== undefined) headers['content-type'] = 'application/json'
  return new Promise((resolve, reject) => {
    const outgoing = request(target, { method, headers, agent: false }, resolve)
    outgoing.on('error', (cause: NodeJS.ErrnoException) => {
      const message = `no answer from ${target.origin}: ${cause.message || cause.code}`
      reject(new BlindKvError('NETWORK_ERROR', message, { cause }))
    })
    if (!body) return void outgoing.end(json === undefined ? undefined : JSON.stringify(json))
    Readable.from(body, { objectMode: false })
      .on('error', (error) => outgoing.destroy(error))
      .pipe(outgoing)
  })
}

/** Calls an admin route with the token from the environment. A refusal is thrown with its code. */
export async function adminRequest(
  url: string,
  method: string,
  path: string,
  content: AdminBody = {},
): Promise<Response> {
  const target = new URL(`.${path}`, url.endsWith('/') ? url : `${url}/`)
  const response = await send(target, method, content)
  const { statusCode = 0, headers } = response
  if (statusCode < 300 && !headers['content-type']?.startsWith('text/html')) {
    return new Response(Readable.toWeb(response) as ReadableStream)
  }
  const refusal = (await readJson(response).catch(() => null)) as Record<string, string> | null
  if (isErrorCode(refusal?.code)) throw new BlindKvError(refusal.code, refusal.message)
  throw new BlindKvError(
    'UNEXPECTED_RESPONSE',
    `${target.origin}${target.pathname} answered ${statusCode}, but not as a blindkv server does`,
  )
}

export async function adminJson<Result>(...call: Parameters<typeof adminRequest>): Promise<Result> {
  return (await adminRequest(...call)).json() as Promise<Result>
}
