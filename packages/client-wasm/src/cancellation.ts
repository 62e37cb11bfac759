import { BlindKvError } from '@blindkv/shared'

/** setTimeout fires at once for anything longer. */
const LONGEST_TIMER = 2 ** 31 - 1

export function timerLength(milliseconds: number): number {
  return Math.min(Math.ceil(milliseconds), LONGEST_TIMER)
}

export function abortError({ reason }: AbortSignal): BlindKvError {
  if (reason instanceof BlindKvError) return reason
  const code = reason?.name === 'TimeoutError' ? 'TIMEOUT' : 'ABORTED'
  return new BlindKvError(code, undefined, { cause: reason })
}

/** Stops waiting when the signal aborts, whether or not the work can be stopped. */
export function abortable<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(abortError(signal))
    if (signal.aborted) abort()
    signal.addEventListener('abort', abort)
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
  })
}

/**
 * Runs work under a signal that also aborts when time is up, or when the work fails. Once the work
 * has succeeded its signal never aborts, so a later failure cannot disturb a finished request.
 */
export async function withDeadline<Result>(
  subject: string,
  milliseconds: number,
  signals: AbortSignal[],
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const outer = AbortSignal.any(signals)
  if (outer.aborted) throw abortError(outer)
  const controller = new AbortController()
  const { signal } = controller
  const abort = (): void => controller.abort(abortError(outer))
  outer.addEventListener('abort', abort)
  const expire = (): void =>
    controller.abort(new BlindKvError('TIMEOUT', `${subject} took more than ${milliseconds} ms`))
  const timer = setTimeout(expire, timerLength(milliseconds))
  try {
    return await abortable(work(signal), signal)
  } catch (error) {
    controller.abort(error)
    throw error
  } finally {
    clearTimeout(timer)
    outer.removeEventListener('abort', abort)
  }
}

export async function sleep(milliseconds: number, signal: AbortSignal): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined
  const elapsed = new Promise((resolve) => {
    timer = setTimeout(resolve, milliseconds)
  })
  await abortable(elapsed, signal).finally(() => clearTimeout(timer))
}
