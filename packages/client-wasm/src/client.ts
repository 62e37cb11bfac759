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
  /** Ends the worker, any call (with `CLOSED`) and the hold on IndexedDB. Stored keys stay. */
  close(): Promise<void>
}

export function createClient(
  url: string | URL,
  options: ConnectOptions,
  platform: Platform,
): Client {
  const connection = new Connection(url, options, platform)
  return {
    table: (name) => openTable(connection, name),

    // The deadline's timer keeps a Node program alive until the worker has answered.
    forgetKeys: () =>
      withDeadline('forgetting keys', Number.POSITIVE_INFINITY, [], () => connection.forgetKeys()),

    close: () => connection.close(new BlindKvError('CLOSED')),
  }
}
