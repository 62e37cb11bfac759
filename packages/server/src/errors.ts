import type { ErrorBody } from '@blindkv/shared'
import { BlindKvError, type ErrorCode, isErrorCode, toErrorBody } from '@blindkv/shared'
import * as v from 'valibot'

/** A refusal that tells the client when to come back. */
export class TryLater extends BlindKvError {
  readonly seconds: number

  constructor(code: 'BUSY' | 'RATE_LIMITED', message: string, milliseconds: number) {
    super(code, message)
    this.seconds = Math.max(1, Math.ceil(milliseconds / 1000))
  }
}

export const shuttingDown = (): BlindKvError =>
  new BlindKvError('SHUTTING_DOWN', 'the server is shutting down')

export function hasCode(error: unknown, code: ErrorCode): boolean {
  return error instanceof BlindKvError && error.code === code
}

/** Gives a code to anything thrown. The addon writes its own as `CODE: text`. */
export function codedError(thrown: unknown): BlindKvError {
  if (thrown instanceof BlindKvError) return thrown
  const message = thrown instanceof Error ? thrown.message : String(thrown)
  const [, code, text] = /^([A-Z_]+): (.*)$/s.exec(message) ?? []
  return isErrorCode(code)
    ? new BlindKvError(code, text)
    : new BlindKvError('INTERNAL', message, { cause: thrown })
}

export function mebibytes(bytes: number): string {
  return `${Math.ceil(bytes / 2 ** 20).toLocaleString('en')} MiB`
}

/** Checks what a caller sent. `subject` names it in the message. */
export function parseRequest<T>(
  schema: v.GenericSchema<unknown, T>,
  input: unknown,
  subject: string,
): T {
  const result = v.safeParse(schema, input, { abortEarly: true })
  if (result.success) return result.output
  const [issue] = result.issues
  const place = [subject, v.getDotPath(issue)].filter(Boolean).join(', ')
  throw new BlindKvError('BAD_REQUEST', `${place}: ${issue.message}`.slice(0, 300))
}

/** What another thread or process sends back. A thrown error would lose its code on the way. */
export interface Outcome<T = unknown> {
  readonly value?: T
  readonly error?: ErrorBody
}

export const failure = (thrown: unknown): Outcome<never> => ({
  error: toErrorBody(codedError(thrown)),
})

export function unwrap<T>({ value, error }: Outcome<T>): T {
  if (error) throw new BlindKvError(error.code, error.message)
  return value as T
}
