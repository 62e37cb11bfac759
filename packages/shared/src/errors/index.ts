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

export class BlindKvError extends Error {
  override readonly name = 'BlindKvError'
  readonly code: ErrorCode

  constructor(code: ErrorCode, message: string = ERRORS[code].meaning, options?: ErrorOptions) {
    super(message, options)
    this.code = code
  }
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
