import { BlindKvError } from '@blindkv/shared'
import type { KeyStore } from './keys/key-store.ts'
import type { ProgressListener } from './progress.ts'

/** Keys are replaced when they reach either limit. */
export interface Rotation {
  /** Queries made with one set of keys. 10,000 by default. */
  readonly lookups?: number
  /** The age of a set of keys. Seven days by default. */
  readonly milliseconds?: number
}

export interface ConnectOptions {
  /** Sends every request to the blindkv server. */
  readonly fetch?: (url: string, init: RequestInit) => Promise<Response>
  /** Sent with every request to the blindkv server. A function is asked before each one. */
  readonly headers?:
    | RequestInit['headers']
    | (() => RequestInit['headers'] | Promise<RequestInit['headers']>)
  /** As in `fetch`: 'include' sends cookies to a server on another origin. */
  readonly credentials?: 'omit' | 'same-origin' | 'include'
  /** Aborting it ends every call, and the client. */
  readonly signal?: AbortSignal
  /** Milliseconds allowed for each call, unless the call says otherwise. */
  readonly timeout?: number
  /** Milliseconds that a call waits for anything that shows no sign of life. 30,000 by default. */
  readonly stallTimeout?: number
  readonly onProgress?: ProgressListener
  /** Where secret keys are kept: IndexedDB in a browser, and memory in Node, by default. */
  readonly keyStore?: 'indexeddb' | 'memory' | KeyStore
  readonly rotation?: Rotation
  /** Where a page finds `worker.js`, if the bundler does not follow `new URL`. */
  readonly workerUrl?: string | URL
  /** Where `seal.wasm` is, if the bundler does not follow `new URL`. Node also takes a path. */
  readonly wasmUrl?: string | URL
}

export interface LookupOptions {
  /** From `blindkv grant`. In `getMany`, one grant for all the keys, or one for each. */
  readonly grant?: string | readonly string[]
  readonly signal?: AbortSignal
  /** Milliseconds allowed for the whole call, key upload and retries included. */
  readonly timeout?: number
  readonly onProgress?: ProgressListener
}

export interface GetManyOptions extends LookupOptions {
  /** Asks for this many keys however many are given, so that the server cannot count them. */
  readonly padTo?: number
}

export function checkPositive(name: string, value: number | undefined): void {
  if (value !== undefined && !(typeof value === 'number' && value > 0)) {
    throw new BlindKvError('BAD_OPTION', `${name} must be a number above 0, not ${String(value)}`)
  }
}

export function checkConnectOptions(options: ConnectOptions): void {
  const { timeout, stallTimeout, rotation, credentials } = options
  if (!(options.fetch ?? globalThis.fetch)) {
    const advice = "Give jsdom Node's fetch and its classes, as jest-fixed-jsdom does."
    throw new BlindKvError('BAD_OPTION', `this environment has no fetch. ${advice}`)
  }
  checkPositive('timeout', timeout)
  checkPositive('stallTimeout', stallTimeout)
  checkPositive('rotation.lookups', rotation?.lookups)
  checkPositive('rotation.milliseconds', rotation?.milliseconds)
  if (![undefined, 'omit', 'same-origin', 'include'].includes(credentials)) {
    throw new BlindKvError('BAD_OPTION', "credentials must be 'omit', 'same-origin' or 'include'")
  }
}
