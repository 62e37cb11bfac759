import { BlindKvError } from '@blindkv/shared'
import { type Body, bodyBytes } from '../body.ts'
import { sleep, withDeadline } from '../cancellation.ts'
import type { ConnectOptions } from '../options.ts'
import { readAtMost, readError, requestedWait, unexpectedResponse } from './response.ts'

const MAX_RETRIES = 5
const MAX_WAIT_MILLISECONDS = 60_000

/** A request may take a minute, and as long again as its bytes need on the slowest link. */
const PATIENCE_MILLISECONDS = 60_000
const SLOWEST_BYTES_PER_MILLISECOND = 10

interface ServerRequest {
  /** Relative to the server's URL. */
  readonly path: string
  /** With a body the request is a POST, and without one a GET. */
  readonly body?: Body
  /** A longer response is refused, unread. */
  readonly maxBytes: number
  readonly signal: AbortSignal
  /** Told of a large body's progress, where that can be known. */
  readonly onSent?: (bytes: number) => void
  readonly onReceived?: (bytes: number) => void
}

interface ServerResponse {
  readonly url: string
  readonly body: Uint8Array
  readonly headers: Headers
}

interface Refusal {
  readonly error: BlindKvError
  readonly wait: number | undefined
}

export function tablePath(table: string): string {
  return `v1/tables/${encodeURIComponent(table)}`
}

function parseServerUrl(url: string | URL): string {
  const base = globalThis.location?.href
  const parsed = url !== undefined && URL.canParse(url, base) ? new URL(url, base) : undefined
  if (!parsed || !/^https?:$/.test(parsed.protocol)) {
    throw new BlindKvError('BAD_OPTION', `the server's URL must be http or https, not "${url}"`)
  }
  if (parsed.username || parsed.password) {
    throw new BlindKvError('BAD_OPTION', "put credentials in headers, not in the server's URL")
  }
  return parsed.origin + parsed.pathname.replace(/\/?$/, '/')
}

function networkError(url: string, error: unknown): BlindKvError {
  // Node puts the reason in the cause. Browsers give none, and CORS is the usual one.
  const { message, cause } = Object(error)
  const reason = cause?.message || cause?.code || message
  const isCrossOrigin = globalThis.location && new URL(url).origin !== location.origin
  const hint = isCrossOrigin ? ' If the server is up, check that its --cors allows this page.' : ''
  return new BlindKvError('NETWORK_ERROR', `${url} failed: ${reason}.${hint}`, { cause: error })
}

/** No answer to an upload is anywhere near this long. */
const MAX_ANSWER_BYTES = 64 * 1024

function parseHeaders(text: string): Headers {
  const lines = text.matchAll(/^([^:\r\n]+): (.*)$/gm)
  return new Headers(Array.from(lines, ([, name, value]): [string, string] => [name, value]))
}

/** A POST in a browser that reports how much has been sent, which fetch cannot do. */
function uploadWithProgress(
  url: string,
  { body, headers, signal }: { body: Blob; headers: Headers; signal: AbortSignal },
  onSent: (bytes: number) => void,
): Promise<Response> {
  const request = new XMLHttpRequest()
  return new Promise<void>((resolve, reject) => {
    request.open('POST', url)
    for (const [name, value] of headers) request.setRequestHeader(name, value)
    request.upload.onprogress = ({ loaded }) => onSent(loaded)
    request.onprogress = ({ loaded }) => loaded > MAX_ANSWER_BYTES && request.abort()
    request.onload = () => resolve()
    request.onloadend = () => reject(new Error('the upload broke off'))
    signal.addEventListener('abort', () => request.abort())
    request.send(body)
  }).then(() => {
    const { responseText, status } = request
    const answered = parseHeaders(request.getAllResponseHeaders())
    return new Response(responseText || null, { status, headers: answered })
  })
}

/** HTTP to one server, which may be hostile. Every failure is a coded error. */
export class Transport {
  readonly serverUrl: string
  readonly #options: ConnectOptions

  constructor(url: string | URL, options: ConnectOptions) {
    this.serverUrl = parseServerUrl(url)
    this.#options = options
  }

  /** Sends the same bytes again when a busy server says when to. */
  async send(request: ServerRequest): Promise<ServerResponse> {
    const url = this.serverUrl + request.path
    const bytes = request.maxBytes + (request.body ? bodyBytes(request.body) : 0)
    const patience = PATIENCE_MILLISECONDS + Math.ceil(bytes / SLOWEST_BYTES_PER_MILLISECOND)
    let waited = 0
    for (let retries = 0; ; retries++) {
      const outcome = await withDeadline(url, patience, [request.signal], (signal) =>
        this.#exchange(url, { ...request, signal }).catch((error: unknown) => {
          throw error instanceof BlindKvError ? error : networkError(url, error)
        }),
      )
      if (!('error' in outcome)) return outcome
      const { error, wait } = outcome
      if (wait === undefined) throw error
      waited += wait
      if (retries === MAX_RETRIES || waited > MAX_WAIT_MILLISECONDS) {
        const advice = `${error.message} (try again in ${Math.ceil(wait / 1000)} s)`
        throw new BlindKvError(error.code, advice)
      }
      // Jitter keeps clients that were refused together from coming back together.
      await sleep(wait * (1 + Math.random() / 10), request.signal)
    }
  }

  #fetch(url: string, { body, signal, onSent }: ServerRequest): Promise<Response> {
    const headers = new Headers(this.#options.headers)
    if (body) headers.set('content-type', 'application/octet-stream')
    if (body instanceof Blob && onSent && !this.#options.fetch) {
      return uploadWithProgress(url, { body, headers, signal }, onSent)
    }
    const { fetch = globalThis.fetch } = this.#options
    const method = body ? 'POST' : 'GET'
    return fetch(url, { method, headers, body: body as BodyInit, cache: 'no-store', signal })
  }

  async #exchange(url: string, request: ServerRequest): Promise<ServerResponse | Refusal> {
    const response = await this.#fetch(url, request)
    if (!response.ok) {
      return { error: await readError(url, response), wait: requestedWait(response) }
    }
    if (response.headers.get('content-type')?.startsWith('text/html')) {
      throw unexpectedResponse(url, 'a web page')
    }
    const body = await readAtMost(response, request.maxBytes, request.onReceived)
    if (!body) throw new BlindKvError('BAD_REPLY', `${url} sent over ${request.maxBytes} bytes`)
    return { url, body, headers: response.headers }
  }
}
