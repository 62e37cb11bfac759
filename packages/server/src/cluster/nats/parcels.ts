import { deserialize, serialize } from 'node:v8'
import { createInbox, headers, type Msg, type NatsConnection } from '@nats-io/transport-node'

/** Leaves room for headers within the smallest payload limit. */
const PIECE_BYTES = 2 ** 20 - 4096
const PIECES_AT_ONCE = 8
const PIECE_TIMEOUT_MILLISECONDS = 3000
const KEEP_MILLISECONDS = 10_000
const SIZE = 'Blindkv-Size'
const REST = 'Blindkv-Rest'

/**
 * Publishes a value of any size. The message holds its first piece and says where to ask for the
 * others, so all of them reach the one member of a queue group that got the first, at its pace.
 */
export function sendParcel(
  connection: NatsConnection,
  subject: string,
  value: unknown,
  reply?: string,
): void {
  const bytes = serialize(value)
  const piece = (index: number): Buffer =>
    bytes.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES)
  const head = headers()
  head.set(SIZE, String(bytes.length))
  if (bytes.length > PIECE_BYTES) {
    const timer = setTimeout(() => rest.unsubscribe(), KEEP_MILLISECONDS).unref()
    let left = Math.ceil(bytes.length / PIECE_BYTES) - 1
    const rest = connection.subscribe(createInbox(), {
      callback(error, request) {
        if (!error) request.respond(piece(Number(request.string())))
        timer.refresh()
        if (--left > 0) return
        clearTimeout(timer)
        rest.unsubscribe()
      },
    })
    head.set(REST, rest.getSubject())
  }
  connection.publish(subject, piece(0), { reply, headers: head })
}

export const isParcel = (message: Msg): boolean => message.headers?.has(SIZE) ?? false

export async function receiveParcel<T>(connection: NatsConnection, message: Msg): Promise<T> {
  const rest = message.headers?.get(REST)
  if (!rest) return deserialize(message.data)
  const bytes = Buffer.allocUnsafeSlow(Number(message.headers?.get(SIZE)))
  bytes.set(message.data)
  let next = 1
  const fetchPieces = async (): Promise<void> => {
    while (next * PIECE_BYTES < bytes.length) {
      const index = next++
      const options = { timeout: PIECE_TIMEOUT_MILLISECONDS }
      bytes.set((await connection.request(rest, String(index), options)).data, index * PIECE_BYTES)
    }
  }
  await Promise.all(Array.from({ length: PIECES_AT_ONCE }, fetchPieces))
  return deserialize(bytes)
}
