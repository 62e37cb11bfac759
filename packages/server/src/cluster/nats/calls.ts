import { BlindKvError } from '@blindkv/shared'
import { createInbox, deferred, type Msg, type NatsConnection } from '@nats-io/transport-node'
import type { Outcome } from '../../errors.ts'
import { failure, unwrap } from '../../errors.ts'
import { isParcel, receiveParcel, sendParcel } from './parcels.ts'

// A job may take minutes, so a caller times the gaps between heartbeats and not the job.
const HEARTBEAT_MILLISECONDS = 300
const SILENCE_MILLISECONDS = 1500
const NO_RESPONDERS = 503

/** The call was not answered, but another replica may answer it. */
export class NoAnswer extends Error {}
/** Somebody seemed to listen, and has gone quiet. */
export class Silence extends NoAnswer {}

const cancellationOf = (inbox: string): string => `${inbox}.cancel`

export async function call<T>(
  connection: NatsConnection,
  subject: string,
  request: unknown,
  signal?: AbortSignal,
): Promise<T> {
  if (signal?.aborted) throw new BlindKvError('ABORTED')
  const inbox = createInbox()
  const outcome = deferred<Outcome<T>>()
  const { resolve, reject } = outcome
  const giveUp = (error: Error): void => {
    if (!connection.isClosed()) connection.publish(cancellationOf(inbox))
    reject(error)
  }
  const abort = (): void => giveUp(new BlindKvError('ABORTED'))
  const subscription = connection.subscribe(inbox, {
    callback(error, message) {
      if (error || message.headers?.code === NO_RESPONDERS) return reject(new NoAnswer())
      if (!isParcel(message)) return void silence.refresh()
      clearTimeout(silence)
      receiveParcel<Outcome<T>>(connection, message).then(resolve, () => reject(new NoAnswer()))
    },
  })
  const silence = setTimeout(() => giveUp(new Silence()), SILENCE_MILLISECONDS)
  signal?.addEventListener('abort', abort)
  sendParcel(connection, subject, request, inbox)
  return outcome
    .finally(() => {
      clearTimeout(silence)
      signal?.removeEventListener('abort', abort)
      subscription.unsubscribe()
    })
    .then(unwrap)
}

/** Answers one call. The signal aborts if the caller gives up. */
export async function respond<T>(
  connection: NatsConnection,
  message: Msg,
  handle: (request: T, signal: AbortSignal) => Promise<unknown>,
): Promise<void> {
  const inbox = message.reply as string
  const cancelled = new AbortController()
  const cancellation = connection.subscribe(cancellationOf(inbox), {
    callback: () => cancelled.abort(),
  })
  const heartbeat = setInterval(
    () => connection.isClosed() || message.respond(),
    HEARTBEAT_MILLISECONDS,
  )
  try {
    const request = await receiveParcel<T>(connection, message)
    const response = await handle(request, cancelled.signal).then((value) => ({ value }), failure)
    if (!cancelled.signal.aborted) sendParcel(connection, inbox, response)
  } finally {
    clearInterval(heartbeat)
    cancellation.unsubscribe()
  }
}
