import type { Manifest } from '@blindkv/shared'
import type { Transport } from './http/transport.ts'
import type { LookupOptions } from './options.ts'
import type { CryptoWorker } from './worker/crypto-worker.ts'

/** What access control has to work with, in one attempt at a lookup. */
export interface LookupContext {
  readonly table: string
  readonly manifest: Manifest
  readonly options: LookupOptions
  readonly signal: AbortSignal
  readonly transport: Transport
  readonly worker: CryptoWorker
}
