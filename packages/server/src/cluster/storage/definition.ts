import type { TableSettings } from '@blindkv/shared'
import { type Manifest, PROTOCOL_VERSION } from '@blindkv/shared'
import type { AccessState } from '../../access/state.ts'
import type { Runner } from '../../addon/pool.ts'
import type { Backend } from '../../engines/index.ts'
import type { LengthHistogram } from '../../rows/histogram.ts'
import type { Chunks } from '../../rows/streams.ts'
import type { PlannedPart } from '../../tables/blueprint.ts'
import { DERIVED_ENCODING, describePart, rowsPart } from '../../tables/blueprint.ts'
import { tokenOf } from '../nats/streams.ts'
import type { Blob, Blobs } from './blobs.ts'

export const CLUSTER_FORMAT = 2

/** A table at one point of the log. Its rows are the snapshot's, then the writes after that. */
export interface Definition {
  readonly name: string
  /** New at each replacement. Writes that were meant for another generation are passed over. */
  readonly generation: string
  readonly settings: TableSettings
  readonly manifest: Manifest
  readonly backend: Backend
  readonly shards: number
  /** What each shard keeps of it. */
  readonly memoryBytes: number
  readonly details: Blob
  readonly snapshot: Blob
  /** By name: the parts that were derived from the rows when the manifest was made. */
  readonly derived?: Readonly<Record<string, StoredPart>>
  /** The snapshot holds every write up to this sequence number. */
  readonly snapshotVersion: number
  /** The log still holds every write after this sequence number. */
  readonly logStart: number
  /** Blobs that are kept until the next snapshot, for readers that are a little behind. */
  readonly retired: readonly string[]
}

export interface StoredPart {
  readonly snapshot: Blob
  readonly lengths: LengthHistogram
}

/** The fields of a definition that can outgrow a message. */
export interface Details {
  readonly state: AccessState
  /** `[value length, rows]` of the snapshot. */
  readonly lengths: LengthHistogram
}

/** The latest word on a table's name. It has no definition before an import or after a drop. */
export interface Head {
  readonly sequence: number
  readonly definition?: Definition
}

/** One of format 1, which serves only after a coordinator has upgraded it. */
export const isOutdated = ({ manifest }: Definition): boolean =>
  manifest.protocol !== PROTOCOL_VERSION

export type Incarnation = Pick<Definition, 'name' | 'generation'>

/** The first part of the identifiers of a table's blobs. */
export function ownerOf({ name, generation }: Incarnation, kind: 'table' | 'write' | '*'): string {
  return `${tokenOf(name)}.${generation}.${kind}`
}

export function putDetails(blobs: Blobs, table: Incarnation, details: Details): Promise<Blob> {
  return blobs.put(ownerOf(table, 'table'), [Buffer.from(JSON.stringify(details))])
}

export async function readDetails(blobs: Blobs, definition: Definition): Promise<Details> {
  return JSON.parse((await blobs.readWhole(definition.details)).toString())
}

/** Every blob that a definition keeps alive, but for those of writes in the log. */
export function blobsOf(definition?: Definition): string[] {
  return definition
    ? [definition.snapshot.id, ...definition.retired, ...blobsMadeFor(definition)]
    : []
}

/** Those that come with a manifest, and not with the rows. */
export function blobsMadeFor({
  details,
  derived = {},
}: Pick<Definition, 'details' | 'derived'>): string[] {
  return [details.id, ...Object.values(derived).map(({ snapshot }) => snapshot.id)]
}

/** A definition's parts in their layouts. `read` gives the rows of one's blob. */
export function describeParts(
  runner: Runner,
  { settings, manifest, snapshot, derived = {} }: Definition,
  details: Details,
  read: (blob: Blob, part: string) => Chunks = () => [],
): Promise<PlannedPart[]> {
  const rows = rowsPart(runner, { settings, ...details, chunks: () => read(snapshot, 'rows') })
  const others = Object.entries(derived).map(([name, { snapshot, lengths }]) => ({
    name,
    engine: manifest.parts[name].engine,
    encoding: DERIVED_ENCODING,
    lengths,
    chunks: () => read(snapshot, name),
  }))
  return Promise.all(
    [rows, ...others].map((part) => describePart(runner, part, manifest.parts[part.name])),
  )
}
