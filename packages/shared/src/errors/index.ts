import { ACCESS_ERRORS } from './access.ts'
import { CLIENT_ERRORS } from './client.ts'
import { DATA_ERRORS } from './data.ts'
import { LOOKUP_ERRORS } from './lookup.ts'
import { SERVER_ERRORS } from './server.ts'

export interface ErrorEntry {
  /** The HTTP status, for errors that a server sends. */
  readonly status?: number
  readonly meaning: string
}

const catalogue = {
  ...LOOKUP_ERRORS,
  ...CLIENT_ERRORS,
  ...ACCESS_ERRORS,
  ...DATA_ERRORS,
  ...SERVER_ERRORS,
}

export type ErrorCode = keyof typeof catalogue

/** Every coded error of the server, the SDK and the CLI. */
export const ERRORS: Readonly<Record<ErrorCode, ErrorEntry>> = catalogue

export function isErrorCode(code: unknown): code is ErrorCode {
  return typeof code === 'string' && Object.hasOwn(ERRORS, code)
}

/** Each package bundles its own copy of the class, and all copies know this mark. */
const MARK = Symbol.for('blindkv.error')

export class BlindKvError extends Error {
  override readonly name = 'BlindKvError'
  readonly code: ErrorCode
  /** The status of the HTTP response that caused the error, if one did. */
  declare readonly status?: number

  constructor(
    code: ErrorCode,
    message: string = ERRORS[code].meaning,
    options?: ErrorOptions & { status?: number },
  ) {
    super(message, options)
    this.code = code
    if (options?.status !== undefined) this.status = options.status
  }

  static {
    Object.defineProperty(BlindKvError.prototype, MARK, { value: true })
    Object.defineProperty(BlindKvError, Symbol.hasInstance, {
      // Subclasses inherit this method, and must not claim every coded error.
      value(this: typeof BlindKvError, value: unknown): boolean {
        if (this === BlindKvError) return MARK in Object(value)
        return Object.prototype.isPrototypeOf.call(this.prototype, Object(value))
      },
    })
  }
}

const NO_SERVER_BEHIND = 'A proxy got no answer from the blindkv server: check that it is running.'

/** What a status means when a proxy or the host app sends it. */
const REFUSALS_BY_OTHERS: Readonly<Record<number, [ErrorCode, string]>> = {
  401: ['UNAUTHORIZED', 'The app or a proxy wants credentials: check the headers and cookies.'],
  403: ['UNAUTHORIZED', 'The app or a proxy does not allow this caller.'],
  404: ['UNEXPECTED_RESPONSE', 'Check that the URL is that of a blindkv server.'],
  405: ['UNEXPECTED_RESPONSE', 'Check that the URL is that of a blindkv server.'],
  408: ['TIMEOUT', 'The request arrived too slowly for the server or a proxy.'],
  413: ['BODY_TOO_LARGE', "Raise the proxy's limit on bodies (client_max_body_size in nginx)."],
  429: ['RATE_LIMITED', 'The app or a proxy limits the rate of requests.'],
  502: ['SERVER_UNREACHABLE', NO_SERVER_BEHIND],
  503: ['SERVER_UNREACHABLE', NO_SERVER_BEHIND],
  504: ['SERVER_UNREACHABLE', "A proxy gave up waiting for the server: check the proxy's timeout."],
}

const LONGEST_QUOTATION = 200

/** The error for a response that is no success. `body` is its JSON, if it has any. */
export function refusalError(url: string, status: number, body: unknown): BlindKvError {
  const { code, message } = Object(body)
  const said = typeof message === 'string' ? message : undefined
  // A server may not pose as the SDK, with a code such as ABORTED.
  if (isErrorCode(code) && ERRORS[code].status !== undefined) {
    return new BlindKvError(code, said, { status })
  }
  const [ownCode, advice] = REFUSALS_BY_OTHERS[status] ?? [
    'UNEXPECTED_RESPONSE',
    'The app or a proxy sent this, not blindkv: see its log.',
  ]
  const quotation = said ? ` (${JSON.stringify(said.slice(0, LONGEST_QUOTATION))})` : ''
  const description = `${url} answered with status ${status}${quotation}. ${advice}`
  return new BlindKvError(ownCode, description, { status })
}

/** An error as it crosses HTTP or a thread boundary. */
export interface ErrorBody {
  readonly code: ErrorCode
  readonly message: string
}

export function toErrorBody(error: unknown): ErrorBody {
  if (error instanceof BlindKvError) return { code: error.code, message: error.message }
  return { code: 'INTERNAL', message: error instanceof Error ? error.message : String(error) }
}
