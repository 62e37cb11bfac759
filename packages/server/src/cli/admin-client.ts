import type { IncomingMessage } from 'node:http'
import { Readable } from 'node:stream'
import { json as readJson } from 'node:stream/consumers'
import { BlindKvError, refusalError } from '@blindkv/shared'
import { checkTableName } from '../rows/limits.ts'
import type { ServerFlags } from './options.ts'

export interface AdminBody {
  readonly json?: unknown
  readonly body?: Iterable<Uint8Array> | AsyncIterable<Uint8Array>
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

function headersFor({ header }: ServerFlags, { json, body }: AdminBody): Record<string, string> {
  const headers = new Headers(header)
  if (headers.has('authorization')) {
    const message = 'this command sends the admin token as Authorization, so --header cannot set it'
    throw new BlindKvError('BAD_USAGE', message)
  }
  if (body) headers.set('content-type', 'application/octet-stream')
  else if (json !== undefined) headers.set('content-type', 'application/json')
  return { ...Object.fromEntries(headers), authorization: `Bearer ${adminToken()}` }
}

/** Not `fetch`, which gives up after five minutes: a large table may take longer to build. */
async function send(
  target: URL,
  method: string,
  headers: Record<string, string>,
  { json, body }: AdminBody,
): Promise<IncomingMessage> {
  const { request } = await (target.protocol === 'https:'
    ? import('node:https')
    : import('node:http'))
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
  server: ServerFlags,
  method: string,
  path: string,
  content: AdminBody = {},
): Promise<Response> {
  const { url } = server
  const target = new URL(`.${path}`, url.endsWith('/') ? url : `${url}/`)
  const response = await send(target, method, headersFor(server, content), content)
  const { statusCode = 0, headers } = response
  if (statusCode < 300 && !headers['content-type']?.startsWith('text/html')) {
    return new Response(Readable.toWeb(response) as ReadableStream)
  }
  const refusal = await readJson(response).catch(() => null)
  throw refusalError(`${target.origin}${target.pathname}`, statusCode, refusal)
}

export async function adminJson<Result>(...call: Parameters<typeof adminRequest>): Promise<Result> {
  return (await adminRequest(...call)).json() as Promise<Result>
}

/** A long response, which ends with a coded error if it is cut. */
export async function* adminDownload(
  server: ServerFlags,
  path: string,
): AsyncGenerator<Uint8Array> {
  const { body } = await adminRequest(server, 'GET', path)
  try {
    yield* body as AsyncIterable<Uint8Array>
  } catch (cause) {
    const message = `the download from ${new URL(server.url).origin} was cut off: see the server's log`
    throw new BlindKvError('NETWORK_ERROR', message, { cause })
  }
}
