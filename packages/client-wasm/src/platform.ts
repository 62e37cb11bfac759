import type { BlindKvError, ErrorBody } from '@blindkv/shared'
import type { KeyStore } from './keys/key-store.ts'

export interface Thread {
  post(message: CallMessage, transfer: ArrayBuffer[]): void
  terminate(): unknown
}

export interface ThreadEvents {
  onMessage(message: AnswerMessage): void
  onFailure(error: BlindKvError): void
}

/** All that differs between a browser and Node. */
export interface Platform {
  compileWasm(signal: AbortSignal): Promise<WebAssembly.Module>
  startThread(events: ThreadEvents): Thread
  /** The store that outlives the client, if there is one. */
  readonly indexedDb?: KeyStore & { open(): void }
  /** Locks that other tabs share, if there are any. */
  readonly locks?: LockManager
}

export interface CallMessage {
  readonly id: number
  readonly name: string
  readonly args: readonly unknown[]
  /** The operation takes a progress callback after `args`. */
  readonly reportsProgress: boolean
}

export type AnswerMessage = { readonly id: number } & (
  | { readonly fraction: number }
  | { readonly result: unknown }
  | { readonly error: ErrorBody }
)
