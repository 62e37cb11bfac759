import type { TableSettings } from '@blindkv/shared'
import { type Manifest, PROTOCOL_VERSION } from '@blindkv/shared'
import { encodingFor } from '../../access/encoding.ts'
import type { AccessState } from '../../access/state.ts'
import type { Runner } from '../../addon/pool.ts'
import type { Backend } from '../../engines/index.ts'
import type { LengthHistogram } from '../../rows/histogram.ts'
import type { PlannedPart } from '../../tables/blueprint.ts'
import { DERIVED_ENCODING, describePart } from '../../tables/blueprint.ts'
import { tokenOf } from '../nats/streams.ts'
import type { Blob, Blobs } from './blobs.ts'

export const CLUSTER_FORMAT = 2

/** A table at one point of the log. Its rows are the snapshot's, then the writes after that. */
export interface Definition {
  readonly name: string
  /** New at each replacement. Writes that were meant for another generation are passed over. */
  readonly generation: string
  /** Of the generation, in milliseconds since 1970. Earlier releases did not record it. */
  readonly createdAt?: number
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
  /** What the manifest's `dictionary` names. */
  readonly dictionary?: Blob
  /** The identifier of the snapshot that the derived parts were made from. */
  readonly derivedFrom?: string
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
export function blobsMadeFor({ details, derived = {}, dictionary }: MadeBlobs): string[] {
  const parts = Object.values(derived).map(({ snapshot }) => snapshot)
  return [details, ...parts, ...(dictionary ? [dictionary] : [])].map(({ id }) => id)
}

export type MadeBlobs = Pick<Definition, 'details' | 'derived' | 'dictionary'>

/** A definition's parts, in their layouts. */
export function describeParts(
  runner: Runner,
  { manifest, derived }: Definition,
  { state, lengths }: Details,
): Promise<PlannedPart[]> {
  return Promise.all(
    Object.entries({ rows: { lengths }, ...derived }).map(([name, { lengths }]) => {
      const layout = manifest.parts[name]
      const encoding = name === 'rows' ? encodingFor(state, runner) : DERIVED_ENCODING
      return describePart(runner, { name, engine: layout.engine, encoding, lengths }, layout)
    }),
  )
}
