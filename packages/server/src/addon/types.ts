/**
 * What the addon exports. Every call is synchronous and may come from any thread: objects live
 * once in the process, behind handles. Failures are `Error`s whose message is `CODE: text`.
 */

import type { AccessAddon } from './access-types.ts'

/** Names a table, a set of evaluation keys, a draft, a pin or a ticket, until `release`. */
export type Handle = number

export interface PlanRequest {
  preset: string
  /** Fresh for each layout: 32 hex digits. */
  salt: string
  shards: number
  /** `[value length, rows]` over the whole table, all shards together. */
  lengths: number[][]
  /** 0 at first. Each time the rows do not fit, plan again with one more. */
  attempt: number
}

export interface Plan {
  /** A `Layout` as JSON. */
  layout: string
  /** What one shard will hold in memory, and needs at the peak of its build. */
  memoryBytes: number
  buildBytes: number
  /** A rough time for one lookup in one shard on one thread. */
  lookupMilliseconds: number
}

export interface Lookup {
  keys: Handle
  /** One or more queries, end to end. */
  queries: Uint8Array
  /** Releasing the ticket abandons the lookup, which then ends as `ABORTED`. */
  ticket: Handle
  /** From `pinVersion`. Without it, the lookup sees the table as it is. */
  pin?: Handle
}

interface Outcome {
  /** The replies, end to end. With more than one shard, this shard's part, for `combine`. */
  replies?: Uint8Array
  /** `CODE: text`. One bad lookup does not fail the others. */
  error?: string
}

export interface Answers {
  /** The version of the table that the lookups without a pin have seen. */
  version: number
  outcomes: Outcome[]
}

export interface Addon extends AccessAddon {
  /** Threads that share the work inside a job. Each engine has its own set. */
  setThreads(threads: number): void
  /** `avx512`, `avx2`, `neon` or `portable`. `BLINDKV_KERNEL` picks another that the CPU has. */
  kernelName(): string
  planLayout(request: PlanRequest): Plan
  /** The same figures for a layout that was planned earlier. */
  describeLayout(layout: string, lengths: number[][]): Plan
  /** For each grid, the noise that the planner expects and the most that it allows, in steps. */
  bucketNoise(layout: string): { deviation: number; limit: number }[]

  /** The same 32-byte seed and the same rows give the same table. Other rows need another seed. */
  beginTable(layout: string, shard: number, seed: Uint8Array): Handle
  /** Keys must be distinct, in any order. Rows of other shards are skipped. */
  addRows(table: Handle, rows: Uint8Array): void
  /** Applies puts and deletes, in order, to the rows added so far. */
  amendRows(table: Handle, rows: Uint8Array): void
  /** False if the rows do not fit the layout: release the table and plan again. */
  finishTable(table: Handle, version: number): boolean
  /**
   * Finds room for puts and deletes, in order, and changes nothing. Null if they do not fit: plan
   * again and build a new table. Skips other shards' rows.
   */
  draftRows(table: Handle, rows: Uint8Array): Handle | null
  /** Applies a draft between lookups. No other write may have come since it was made. */
  commitDraft(table: Handle, draft: Handle, version: number): void
  /** Both at once. False if the rows do not fit. */
  writeRows(table: Handle, rows: Uint8Array, version: number): boolean
  /** The rows that belong to one shard. */
  selectShard(rows: Uint8Array, shard: number, shards: number): Uint8Array
  /** Bytes that a table or a set of keys holds now. */
  memoryBytes(handle: Handle): number

  /** Checks an upload of evaluation keys and expands it. */
  loadKeys(preset: string, upload: Uint8Array): Handle
  openTicket(): Handle
  /** Keeps the latest version readable until the handle is released. Waits for nothing. */
  pinVersion(table: Handle): { handle: Handle; version: number }
  /** What pinned versions keep of rows that were overwritten since, apart from the oldest. */
  surplusBytes(table: Handle): number
  /** Lookups in one call share passes over a bucket table. */
  answer(table: Handle, lookups: Lookup[]): Answers
  /** Adds every shard's part into the replies to `queries`. Needs no table and no keys. */
  combine(layout: string, queries: Uint8Array, parts: Uint8Array[]): Uint8Array

  /** Forgets a handle. Calls that already use the object keep it alive until they return. */
  release(handle: Handle): void
}
