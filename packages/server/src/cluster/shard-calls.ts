import type { RowChunk } from '../rows/chunk.ts'
import type { LengthHistogram } from '../rows/histogram.ts'
import type { Offer } from './nats/offers.ts'
import type { Definition } from './storage/definition.ts'
import type { LogEnd } from './storage/table-log.ts'

/** The replicas of a shard share this subject as a queue group. */
export const shardSubject = (shard: number): string => `blindkv.shard.${shard}`
/** Every replica of the shard answers this one, with a subject that is its own. */
export const rollCallSubject = (shard: number): string => `blindkv.roll.${shard}`

export interface ShardLookup {
  readonly part: string
  readonly client: string
  readonly keyId: string
  /** The queries. While long ones were on their way, writes would overtake the call. */
  readonly offer: Offer
  readonly count: number
}

/** How much the log holds past the table's snapshot. */
export interface Backlog {
  readonly writes: number
  readonly bytes: number
}

export type ShardAnswer =
  | { status: 'answered'; share: Uint8Array; backlog: Backlog }
  /** The rows no longer fit the layout. */
  | { status: 'outgrown' }

/** What coordinators ask of workers. */
export interface ShardCalls {
  /** This shard's share of the replies at exactly this version, or `OVERTAKEN` if it is past that. */
  answer(request: {
    table: string
    manifestId: string
    end: LogEnd
    lookup?: ShardLookup
  }): ShardAnswer
  /** Throws if the table could not be built with this many more rows of these stored lengths. */
  checkRoom(request: { table: string; lengths: LengthHistogram }): void
  /** Whether these stored rows would fit the layout after this version. Changes nothing. */
  tryWrite(request: { table: string; manifestId: string; end: LogEnd; rows: RowChunk }): boolean
  /** Builds a proposed definition beside the one that serves. False if the rows do not fit. */
  prepare(request: { definition: Definition; outgrown?: string }): boolean
}

export type CallName = keyof ShardCalls
export type RequestOf<N extends CallName> = Parameters<ShardCalls[N]>[0]
export type ResultOf<N extends CallName> = ReturnType<ShardCalls[N]>
export type ShardCall = { [N in CallName]: { name: N; request: RequestOf<N> } }[CallName]
