import { createInbox, type NatsConnection } from '@nats-io/transport-node'
import { TryLater } from '../../errors.ts'
import { receiveParcel, sendParcel } from './parcels.ts'

const PATIENCE_MILLISECONDS = 5000

/** Gives a value to all who ask at a subject, for as long as `use` runs. */
export async function whileOffering<T>(
  connection: NatsConnection,
  value: unknown,
  use: (subject: string) => Promise<T>,
): Promise<T> {
  const offer = connection.subscribe(createInbox(), {
    callback(error, message) {
      if (!error && message.reply) sendParcel(connection, message.reply, value)
    },
  })
  try {
    return await use(offer.getSubject())
  } finally {
    offer.unsubscribe()
  }
}

export async function takeOffer<T>(connection: NatsConnection, subject: string): Promise<T> {
  try {
    const message = await connection.request(subject, '', { timeout: PATIENCE_MILLISECONDS })
    return await receiveParcel<T>(connection, message)
  } catch (error) {
    throw new TryLater('BUSY', `a message was lost between coordinator and worker: ${error}`, 0)
  }
}
