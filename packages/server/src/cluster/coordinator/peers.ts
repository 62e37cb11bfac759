import { randomUUID } from 'node:crypto'
import type { NatsConnection } from '@nats-io/transport-node'
import type { Peers } from '../../tables/service.ts'

const HOLDS = 'blindkv.holds'

/** Nothing is acknowledged: if a message is lost, its client is stale again and asks again. */
export function natsPeers(connection: NatsConnection): Peers {
  const self = randomUUID()
  return {
    askToHold: (table, seconds) =>
      connection.publish(HOLDS, JSON.stringify([self, table, seconds])),
    onHold(listener) {
      connection.subscribe(HOLDS, {
        callback(error, message) {
          if (error) return
          const [sender, table, seconds] = message.json<[string, string, number]>()
          if (sender !== self) listener(table, seconds)
        },
      })
    },
  }
}
