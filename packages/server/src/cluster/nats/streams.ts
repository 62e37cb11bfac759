import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { BlindKvError } from '@blindkv/shared'
import {
  JetStreamApiError,
  type JetStreamPublishOptions,
  type StreamConfig,
} from '@nats-io/jetstream'
import type { Payload } from '@nats-io/transport-node'
import type { Nats } from './connection.ts'

/** How long a missing shard or a missing NATS is waited for. It covers a restart of either. */
export const PATIENCE_MILLISECONDS = 5000
export const RETRY_MILLISECONDS = 100

const STREAM_NOT_FOUND = 10059
export const WRONG_LAST_SEQUENCE = 10071
/** No room in the account, on the server, or on its disk. */
export const STORAGE_FULL = [10002, 10023, 10047, 10077]

export const isApiError = (error: unknown, ...codes: number[]): boolean =>
  error instanceof JetStreamApiError && codes.includes(error.code)

/** Repeats a JetStream call that is safe to repeat, and gives its last failure a code. */
export async function withRetries<T>(call: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + PATIENCE_MILLISECONDS
  for (;;) {
    try {
      return await call()
    } catch (cause) {
      if (cause instanceof BlindKvError || isApiError(cause, WRONG_LAST_SEQUENCE)) throw cause
      const { name, message } = cause as Error
      if (isApiError(cause, ...STORAGE_FULL)) {
        throw new BlindKvError('DISK_FULL', `JetStream has no room: ${message}`, { cause })
      }
      if (Date.now() > deadline || name === 'ClosedConnectionError') {
        throw new BlindKvError('NATS_UNAVAILABLE', `JetStream failed: ${message}`, { cause })
      }
      await sleep(RETRY_MILLISECONDS)
    }
  }
}

/** Stores a message once, however often it must be sent, and gives its sequence number. */
export function store(
  nats: Nats,
  subject: string,
  payload: Payload | undefined,
  options: Partial<JetStreamPublishOptions> = {},
): Promise<number> {
  // JetStream drops a repeat of a message's identifier.
  const once = { ...options, msgID: randomUUID() }
  return withRetries(async () => {
    const { seq } = await nats.stream.publish(subject, payload, once)
    // NATS 2.10 can call a retry a duplicate, with no number, before it has committed the first.
    if (seq === 0) throw new Error('the message is not committed')
    return seq
  })
}

/** Creates a stream unless it is there, so an operator's changes to it stay. */
export function ensureStream(
  nats: Nats,
  config: Partial<StreamConfig> & { name: string },
): Promise<unknown> {
  const { streams } = nats.manager
  return withRetries(() =>
    streams.info(config.name).catch((error) => {
      if (!isApiError(error, STREAM_NOT_FOUND)) throw error
      return streams.add({ ...config, num_replicas: nats.replicas })
    }),
  )
}

export async function listSubjects(nats: Nats, stream: string, filter: string): Promise<string[]> {
  const info = await withRetries(() =>
    nats.manager.streams.info(stream, { subjects_filter: filter }),
  )
  return Object.keys(info.state.subjects ?? {})
}

/** A dot would split a subject, and no table's name holds a tilde. */
export const tokenOf = (table: string): string => table.replaceAll('.', '~')
export const tableOf = (token: string): string => token.replaceAll('~', '.')
