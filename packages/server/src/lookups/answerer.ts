import type { BlindKvError, Layout, Manifest } from '@blindkv/shared'

/** Keeps one version of a table readable, whatever is written, until it is released. */
export interface Pin {
  readonly handle: number
  readonly version: number
  release(): void
}

/** One request's queries, checked for length, or a slice of them. */
export interface PendingLookup {
  /** Who asks. The queue is fair between clients. */
  readonly client: string
  readonly keyId: string
  /** The answerer may move their buffer to another thread. */
  readonly queries: Uint8Array
  readonly count: number
  /** Aborts when the client has gone. */
  readonly signal: AbortSignal
  /** The version to answer from, if not the latest. */
  readonly pin?: Pin
}

/** One part of a table, in this process's threads or in a cluster's shards. */
export interface Answerer {
  readonly layout: Layout
  /** Keeps it answering, even if the table moves to another layout. False if that is too late. */
  retain(): boolean
  release(): void
  /** The latest version. Only a table in this process has it, and is asked in slices. */
  pin?(): Pin
  /** Each lookup's replies, all from one version of the table. */
  answer(lookups: readonly PendingLookup[]): Promise<(Uint8Array | BlindKvError)[]>
}

/** A table under one manifest. */
export interface Build {
  readonly manifest: Manifest
  /** What a query for this part names. */
  idFor(part: string): string
  /** The one that the manifest names, unless it has been replaced and is gone. */
  dictionary(): Promise<Uint8Array | undefined>
  readonly parts: ReadonlyMap<string, Answerer>
}
