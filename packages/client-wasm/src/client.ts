import { BlindKvError } from '@blindkv/shared'
import { withDeadline } from './cancellation.ts'
import { Connection } from './connection.ts'
import type { ConnectOptions } from './options.ts'
import type { Platform } from './platform.ts'
import { openTable, type Table } from './table.ts'

export interface Client {
  table(name: string): Table
  /** Erases this server's keys from the store. The next lookup makes and uploads new ones. */
  forgetKeys(): Promise<void>
  /** Ends the worker, and any call in progress with `CLOSED`. Stored keys stay. */
  close(): Promise<void>
}

export function createClient(
  url: string | URL,
  options: ConnectOptions,
  platform: Platform,
): Client {
  const connection = new Connection(url, options, platform)
  const { keyRings, worker } = connection
  return {
    table: (name) => openTable(connection, name),

    // The deadline's timer keeps a Node program alive until the worker has answered.
    forgetKeys: () =>
      withDeadline('forgetting keys', Number.POSITIVE_INFINITY, [], async () => {
        await Promise.all(Object.values(keyRings).map((ring) => ring.forget()))
        if (worker.isReady) await worker.call('forgetKeys')
      }),

    close: () => connection.close(new BlindKvError('CLOSED')),
  }
}
