import { BlindKvError, ERRORS, isErrorCode } from '@blindkv/shared'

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

export function unexpectedResponse(url: string, what: string): BlindKvError {
  const message = `${url} answered with ${what}. Check that the URL is that of a blindkv server.`
  return new BlindKvError('UNEXPECTED_RESPONSE', message)
}

export async function readError(url: string, response: Response): Promise<BlindKvError> {
  const { code, message } = Object(parseJson(await readAtMost(response, MAX_ERROR_BYTES)))
  // A server may not pose as the SDK, with a code such as ABORTED.
  if (isErrorCode(code) && ERRORS[code].status !== undefined) {
    return new BlindKvError(code, typeof message === 'string' ? message : undefined)
  }
  if (response.status === 429) return new BlindKvError('RATE_LIMITED')
  return unexpectedResponse(url, `status ${response.status}`)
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
