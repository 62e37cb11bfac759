import { BlindKvError, refusalError } from '@blindkv/shared'

const MAX_ERROR_BYTES = 4096
const BYTES_BEFORE_YIELDING = 2 ** 20

/** Reads a body, or stops and returns undefined once it is longer than allowed. */
export async function readAtMost(
  response: Response,
  maxBytes: number,
  onReceived?: (bytes: number) => void,
): Promise<Uint8Array | undefined> {
  const body = new Uint8Array(maxBytes)
  const reader = response.body?.getReader()
  let length = 0
  while (reader) {
    const { done, value } = await reader.read()
    if (done) break
    if (length + value.length > maxBytes) {
      await reader.cancel()
      return undefined
    }
    body.set(value, length)
    length += value.length
    onReceived?.(length)
    // Chunks that have already arrived would otherwise all be read in one long task.
    if (length > BYTES_BEFORE_YIELDING) await globalThis.scheduler?.yield?.()
  }
  return body.subarray(0, length)
}

/** The JSON in a body, or undefined if it holds none. */
export function parseJson(body: Uint8Array | undefined): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(body))
  } catch {
    return undefined
  }
}

export function unexpectedResponse(url: string, status: number, what: string): BlindKvError {
  const message = `${url} answered with ${what}. Check that the URL is that of a blindkv server.`
  return new BlindKvError('UNEXPECTED_RESPONSE', message, { status })
}

/** An app that wants its user to sign in often redirects to a page for that. */
export function webPageError(url: string, response: Response): BlindKvError {
  const { redirected, status } = response
  if (!redirected) return unexpectedResponse(url, status, 'a web page')
  const page = response.url.replace(/\?.*/, '')
  const message = `${url} redirects to the web page ${page}. The user may have to sign in.`
  return new BlindKvError('UNEXPECTED_RESPONSE', message, { status })
}

export async function readError(url: string, response: Response): Promise<BlindKvError> {
  // Whoever refuses a request may hang up early, and the status still names the cause.
  const body = await readAtMost(response, MAX_ERROR_BYTES).catch(() => undefined)
  return refusalError(url, response.status, parseJson(body))
}

/** Node puts the reason for a failed fetch in its cause. */
export function reasonOf(error: unknown): string {
  const { message, cause } = Object(error)
  return String(cause?.message || cause?.code || message).replace(/\.$/, '')
}

/** The wait that a busy server asks for, in milliseconds. Retry-After holds seconds or a date. */
export function requestedWait({ status, headers }: Response): number | undefined {
  const header = headers.get('retry-after')
  if (header === null || (status !== 429 && status !== 503)) return undefined
  const wait = /^\d+$/.test(header) ? 1000 * Number(header) : Date.parse(header) - Date.now()
  return Number.isNaN(wait) ? undefined : Math.max(0, wait)
}

export function serverMilliseconds(headers: Headers): number | undefined {
  const duration = headers.get('server-timing')?.match(/\blookup;dur=(\d+(?:\.\d+)?)/)
  return duration ? Number(duration[1]) : undefined
}
