// One request and its response. Every failure is a coded error that names its cause.
import { BlindKvError } from '@blindkv/shared'
import { type Body, bodyBytes, isLong } from '../body.ts'
import type { ConnectOptions } from '../options.ts'
import type { Platform } from '../platform.ts'
import type { Transfer } from './link.ts'
import { readAtMost, readError, reasonOf, requestedWait, webPageError } from './response.ts'

/** What the slowest link that the server accepts carries in one span of patience. */
const SLOWEST_BYTES_A_SPAN = 256 * 1024
/** What counts as sent while it still waits in the system's buffers. */
const BUFFERED_BYTES = 256 * 1024
/** A tunnel or a proxy on the same machine buffers far more. It drains at the pace last seen. */
const TUNNELLED_BYTES = 8 * 2 ** 20

export interface Message {
  /** With a body the request is a POST, and without one a GET. */
  readonly body?: Body
  /** A longer response is refused, unread. */
  readonly maxBytes: number
  /** Spans of patience for the server's work. */
  readonly workSpans: number
  /** Told of a long body's progress, where that can be known. */
  readonly onSent?: (bytes: number) => void
  readonly onReceived?: (bytes: number) => void
}

export interface ServerResponse {
  readonly url: string
  readonly status: number
  readonly body: Uint8Array
  readonly headers: Headers
}

interface Refusal {
  readonly error: BlindKvError
  readonly wait: number | undefined
}

async function headersOf({ headers }: ConnectOptions): Promise<Headers> {
  const given = await Promise.resolve()
    .then(() => (typeof headers === 'function' ? headers() : headers))
    .catch((cause: unknown) => {
      throw new BlindKvError('HEADERS_FAILED', `the headers function threw: ${cause}`, { cause })
    })
  try {
    return new Headers(given)
  } catch {
    // The platform's own message quotes the value, which may be a token.
    throw new BlindKvError('HEADERS_FAILED', 'headers holds a name or a value that HTTP forbids')
  }
}

/** Takes running totals. A redirect or a second reading starts them again, and moves nothing. */
function counting(transfer: Transfer, tell: (total: number) => void): (total: number) => void {
  let highest = 0
  return (total) => {
    if (total <= highest) return
    transfer.moved(total - highest)
    highest = total
    tell(total)
  }
}

export class Exchanger {
  readonly #options: ConnectOptions
  readonly #upload: Platform['upload']
  #hasBeenAnswered = false
  /** Of the last long body that was answered. */
  #millisecondsPerByte = 0

  constructor(options: ConnectOptions, { upload }: Pick<Platform, 'upload'>) {
    this.#options = options
    // Only fetch can leave out the cookies of the page's own origin.
    this.#upload = options.fetch || options.credentials === 'omit' ? undefined : upload
  }

  async exchange(
    url: string,
    message: Message,
    transfer: Transfer,
  ): Promise<ServerResponse | Refusal> {
    transfer.expect('waited on the headers function')
    const headers = await headersOf(this.#options)
    transfer.signal.throwIfAborted()
    const onReceived = counting(transfer, (total) => message.onReceived?.(total))
    const response = await this.#send(url, message, headers, transfer, onReceived).catch(
      (error: unknown) => {
        throw this.#networkError(url, error, message)
      },
    )
    this.#hasBeenAnswered = true
    transfer.expect('stalled in its answer')
    if (!response.ok) {
      return { error: await readError(url, response), wait: requestedWait(response) }
    }
    const { status } = response
    if (response.headers.get('content-type')?.startsWith('text/html')) {
      throw webPageError(url, response)
    }
    const body = await readAtMost(response, message.maxBytes, onReceived).catch((cause) => {
      const problem = `${url} broke off in its answer: ${reasonOf(cause)}`
      throw new BlindKvError('NETWORK_ERROR', problem, { cause })
    })
    if (body) return { url, status, body, headers: response.headers }
    throw new BlindKvError('BAD_REPLY', `${url} sent over ${message.maxBytes} bytes`, { status })
  }

  async #send(
    url: string,
    { body, maxBytes, workSpans, onSent }: Message,
    headers: Headers,
    transfer: Transfer,
    onReceived: (bytes: number) => void,
  ): Promise<Response> {
    const { fetch = globalThis.fetch, credentials } = this.#options
    const { signal } = transfer
    const length = body ? bodyBytes(body) : 0
    const spansFor = (unseenBytes: number): number =>
      1 + Math.max(workSpans, unseenBytes / SLOWEST_BYTES_A_SPAN)
    if (body) headers.set('content-type', 'application/octet-stream')
    if (!body || !isLong(body) || !this.#upload) {
      transfer.expect('gave no answer', spansFor(length))
      const init = { method: body ? 'POST' : 'GET', headers, body: body as BodyInit, signal }
      return fetch(url, { ...init, cache: 'no-store', ...(credentials && { credentials }) })
    }
    const began = performance.now()
    const pace = (): number => (performance.now() - began) / length
    const draining = (): number =>
      Math.min(length, TUNNELLED_BYTES) * Math.max(pace(), this.#millisecondsPerByte)
    const buffered = Math.min(length, BUFFERED_BYTES)
    transfer.expect('stalled in the upload', 1 + buffered / SLOWEST_BYTES_A_SPAN, draining())
    const tell = (total: number): void => {
      if (total === length) transfer.expect('gave no answer', spansFor(buffered), draining())
      onSent?.(total)
    }
    const upload = { body, headers, credentials, signal, maxBytes, onReceived }
    const response = await this.#upload(url, { ...upload, onSent: counting(transfer, tell) })
    if (response.ok) this.#millisecondsPerByte = pace()
    return response
  }

  #networkError(url: string, cause: unknown, message: Message): BlindKvError {
    if (cause instanceof BlindKvError) return cause
    const problem = `${url} failed: ${reasonOf(cause)}.${this.#hint(url, message)}`
    return new BlindKvError('NETWORK_ERROR', problem, { cause })
  }

  /** A browser gives no reason for a failure, and hides a refusal that lacks CORS headers. */
  #hint(url: string, { body }: Message): string {
    if (body && isLong(body)) {
      return ` If this lasts, check that any proxy takes bodies of ${bodyBytes(body)} bytes.`
    }
    const isCrossOrigin = globalThis.location && new URL(url).origin !== location.origin
    if (!isCrossOrigin || this.#hasBeenAnswered) return ''
    const cookies = this.#options.credentials === 'include' ? ' by name, as cookies need' : ''
    return ` If the server is up, check that its --cors allows this page${cookies}.`
  }
}
