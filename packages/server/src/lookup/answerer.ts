import type { BlindKvError, Manifest } from '@blindkv/shared'

/** One request's queries, checked for length. */
export interface PendingLookup {
  /** Who asks. The queue is fair between clients. */
  readonly client: string
  readonly keyId: string
  /** The answerer may move their buffer to another thread. */
  readonly queries: Uint8Array
  readonly count: number
  /** Aborts when the client has gone. */
  readonly signal: AbortSignal
}

/** One layout of one table, in this process's threads or in a cluster's shards. */
export interface Answerer {
  readonly manifest: Manifest
  readonly manifestId: string
  /** Keeps it answering, even if the table moves to another layout. False if that is too late. */
  hold(): boolean
  letGo(): void
  /** Each lookup's replies, all from one version of the table. */
  answer(lookups: readonly PendingLookup[]): Promise<(Uint8Array | BlindKvError)[]>
}
