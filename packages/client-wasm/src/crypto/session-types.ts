import type { Layout, PresetName } from '@blindkv/shared'

/** One secret key and the work that needs it. Calls are synchronous, and some take seconds. */
export interface Session {
  /** Bytes from which `openSession` restores this secret key. */
  exportSecret(): Uint8Array
  /** A fresh upload for `POST /v1/keys/:preset`. Reports progress from 0 to 1. */
  evaluationKeys(onProgress?: (fraction: number) => void): Uint8Array
  /** Does the key-independent part of the next query now, to take it off the next lookup. */
  prepare(): void
  /** One query for each key, end to end. */
  encryptQueries(layout: Layout, keys: readonly Uint8Array[]): Uint8Array
  /** Each key's value, or undefined if it is proved absent. Otherwise throws `BAD_REPLY`. */
  decryptReplies(
    layout: Layout,
    keys: readonly Uint8Array[],
    queries: Uint8Array,
    replies: Uint8Array,
  ): (Uint8Array | undefined)[]
  /** Frees the WebAssembly objects. */
  close(): void
}

/** Microsoft SEAL, loaded once. `loadCryptography(wasm)` in `./index.ts` makes it. */
export interface Cryptography {
  /** Makes a new secret key, or restores an exported one. */
  openSession(preset: PresetName, secret?: Uint8Array): Session
}
