import type { BlindKvError, ErrorBody } from '@blindkv/shared'
import type { Body } from './body.ts'
import type { Link } from './http/link.ts'
import type { DatabaseStore } from './keys/key-store.ts'
import type { ConnectOptions } from './options.ts'

export interface Thread {
  post(message: CallMessage, transfer: ArrayBuffer[]): void
  terminate(): unknown
}

export interface ThreadEvents {
  onMessage(message: AnswerMessage): void
  onFailure(error: BlindKvError): void
}

/** What a download is watched by. */
export interface Download {
  readonly link: Link
  readonly signal: AbortSignal
  onReceived(bytes: number): void
}

export interface Upload {
  readonly body: Body
  readonly headers: Headers
  readonly credentials: ConnectOptions['credentials']
  readonly signal: AbortSignal
  readonly maxBytes: number
  onSent(bytes: number): void
  /** For a response that is only given once it has arrived whole. */
  onReceived(bytes: number): void
}

/** All that differs between a browser and Node. */
export interface Platform {
  compileWasm(download: Download): Promise<WebAssembly.Module>
  startThread(events: ThreadEvents): Thread
  /** A POST that tells how much it has sent, if there is a way. */
  readonly upload?: (url: string, upload: Upload) => Promise<Response>
  /** The store that outlives the client, if there is one. */
  readonly indexedDb?: DatabaseStore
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
