import { BlindKvError } from '@blindkv/shared'
import { createInbox, type NatsConnection } from '@nats-io/transport-node'
import { receiveParcel, sendParcel } from './parcels.ts'

const PATIENCE_MILLISECONDS = 5000
/** These fit in the one message that a call begins with. */
const MOST_ENCLOSED_BYTES = 2 ** 19

/** A few bytes themselves, or the subject at which to ask for many. */
export type Offer = Uint8Array | string

/** Lets a call that needs many bytes arrive as quickly as any other. They last while `use` runs. */
export async function whileOffering<T>(
  connection: NatsConnection,
  bytes: Uint8Array,
  use: (offer: Offer) => Promise<T>,
): Promise<T> {
  if (bytes.length <= MOST_ENCLOSED_BYTES) return use(bytes)
  const offer = connection.subscribe(createInbox(), {
    callback(error, message) {
      if (!error && message.reply) sendParcel(connection, message.reply, bytes)
    },
  })
  try {
    return await use(offer.getSubject())
  } finally {
    offer.unsubscribe()
  }
}

export async function takeOffer(connection: NatsConnection, offer: Offer): Promise<Uint8Array> {
  if (typeof offer !== 'string') return offer
  try {
    const message = await connection.request(offer, '', { timeout: PATIENCE_MILLISECONDS })
    return await receiveParcel<Uint8Array>(connection, message)
  } catch (error) {
    throw new BlindKvError(
      'JOB_LOST',
      `a message was lost between coordinator and worker: ${error}`,
    )
  }
}
