import { hash, randomBytes } from 'node:crypto'
import type { Layout, Manifest, TableSettings } from '@blindkv/shared'
import {
  BlindKvError,
  FORMAT,
  familyOf,
  PROTOCOL_VERSION,
  parseManifest,
  sum,
} from '@blindkv/shared'
import type { RowEncoding } from '../access/encoding.ts'
import { encodingFor, PLAIN_ENCODING } from '../access/encoding.ts'
import type { AccessState } from '../access/state.ts'
import { nextAccessState } from '../access/state.ts'
import type { Runner } from '../addon/pool.ts'
import type { Plan } from '../addon/types.ts'
import type { Backend } from '../engines/index.ts'
import { presetOf } from '../engines/index.ts'
import { hasCode } from '../errors.ts'
import { rulesOf } from '../kinds/index.ts'
import type { Derived, DerivedPart } from '../kinds/kind.ts'
import type { LengthHistogram } from '../rows/histogram.ts'
import { addLengths, lengthsOf } from '../rows/histogram.ts'
import type { Chunks } from '../rows/streams.ts'
import { mapChunks } from '../rows/streams.ts'

/** From stored rows to a plan for each part. One machine, a cluster and the CLI all come this way. */

const MOST_ATTEMPTS = 12

/** One set of rows that an engine holds. A table has `rows`, and any that its kind derives. */
export interface Part extends Omit<DerivedPart, 'chunks'> {
  readonly name: string
  readonly encoding: RowEncoding
  /** Of the stored rows. */
  readonly lengths: LengthHistogram
}

export interface PlannedPart extends Part, Omit<Plan, 'layout'> {
  readonly layout: Layout
}

export interface Blueprint {
  readonly name: string
  readonly manifest: Manifest
  readonly state: AccessState
  /** `rows` is the first. */
  readonly parts: readonly PlannedPart[]
  /** The bytes that the manifest's `dictionary` names. */
  readonly dictionary?: Uint8Array
  /** A part's stored rows, whose buffers the caller may take. */
  chunksOf(part: string): Chunks
}

/** A table as it is stored. */
export interface Source {
  readonly name: string
  readonly settings: TableSettings
  readonly state: AccessState
  readonly lengths: LengthHistogram
  chunks(): Chunks
}

/** Where and how a table is to be held. */
export interface Placement {
  readonly backend: Backend
  readonly shards: number
  /** Stored lengths to leave room for in `rows`, beyond the source's. */
  readonly room?: LengthHistogram
  /** Layouts to try first, so that clients keep their manifests. */
  readonly saved?: Manifest['parts']
  /** Rows that are built already, and stay as they are. */
  readonly kept?: PlannedPart
  /** Leaves the derived parts out. */
  readonly rowsOnly?: boolean
}

export const takesWritesInPlace = ({ encoding }: Part): boolean => encoding.writes === 'in place'

export const DERIVED_ENCODING: RowEncoding = { ...PLAIN_ENCODING, writes: 'at the next build' }

async function derive({ settings, chunks }: Source): Promise<Derived> {
  const { kind, access } = settings
  const rules = rulesOf(kind)
  if (!rules.derive) return { parts: {} }
  if (access === 'public') return rules.derive(chunks(), kind)
  const message = `a table of ${kind.name} shows its rows through its other parts, so it must be public`
  throw new BlindKvError('WRONG_ACCESS_MODE', message)
}

/** Plans a new layout, a roomier one at each attempt. */
export async function planPart(
  runner: Runner,
  part: Part,
  { preset, shards }: Pick<Layout, 'preset' | 'shards'>,
  attempt = 0,
): Promise<PlannedPart> {
  const salt = randomBytes(FORMAT.saltBytes).toString('hex')
  if (part.dimensions) {
    const layout = { engine: 'scores', preset: 'bucket', salt, shards, ...part.dimensions } as const
    return describePart(runner, part, layout)
  }
  const request = {
    preset,
    shards,
    salt,
    attempt,
    lengths: part.encoding.lengths(part.lengths, shards),
  }
  const plan = await runner.callFor(preset, 'planLayout', [request])
  return { ...part, ...plan, layout: JSON.parse(plan.layout) }
}

/** Gives the costs of a layout that was planned earlier. */
export async function describePart(
  runner: Runner,
  part: Part,
  layout: Layout,
): Promise<PlannedPart> {
  const lengths = part.encoding.lengths(part.lengths, layout.shards)
  const plan = await runner.callFor(layout.preset, 'describeLayout', [
    JSON.stringify(layout),
    lengths,
  ])
  return { ...part, ...plan, layout }
}

/**
 * Begins a table's next build: derives its parts, and offers `place` ever roomier blueprints until
 * it returns something.
 */
export async function planTable<T>(
  runner: Runner,
  source: Source,
  { backend, shards, room = [], saved, kept, rowsOnly }: Placement,
  place: (blueprint: Blueprint) => Promise<T | undefined>,
): Promise<T> {
  const { name, settings } = source
  const state = nextAccessState(source.state, source.lengths)
  const encoding = encodingFor(state, runner)
  const { parts: derived, dictionary }: Derived = rowsOnly ? { parts: {} } : await derive(source)
  const unplanned: Part[] = [
    { name: 'rows', engine: settings.engine, encoding, lengths: addLengths(source.lengths, room) },
    ...Object.entries(derived).map(([name, { chunks, ...part }]) => ({
      ...part,
      name,
      encoding: DERIVED_ENCODING,
      lengths: lengthsOf(...chunks),
    })),
  ]
  const chunksOf = (part: string): Chunks =>
    part === 'rows'
      ? source.chunks()
      : mapChunks(derived[part].chunks, async (chunk) => new Uint8Array(chunk))
  const plan = (part: Part, attempt: number): Promise<PlannedPart> => {
    if (kept?.name === part.name) return Promise.resolve(kept)
    const preset = presetOf(familyOf(part.engine), backend)
    const layout = saved?.[part.name]
    // A part that changes only as a whole gets a new salt, or rows could be followed across builds.
    return attempt < 0 && layout?.preset === preset && takesWritesInPlace(part)
      ? describePart(runner, part, layout)
      : planPart(runner, part, { preset, shards }, Math.max(attempt, 0))
  }
  for (let attempt = saved ? -1 : 0; attempt < MOST_ATTEMPTS; attempt += 1) {
    const parts = await Promise.all(unplanned.map((part) => plan(part, attempt)))
    const manifest = parseManifest({
      ...settings,
      protocol: PROTOCOL_VERSION,
      access: encoding.access,
      parts: Object.fromEntries(parts.map((part) => [part.name, part.layout])),
      ...(dictionary && {
        dictionary: { bytes: dictionary.length, digest: hash('sha256', dictionary) },
      }),
    })
    const placed = await place({ name, manifest, state, parts, dictionary, chunksOf })
    if (placed) return placed
  }
  throw new BlindKvError('TABLE_TOO_LARGE', `the rows fit none of ${MOST_ATTEMPTS} layouts`)
}

export const hasDerivedParts = ({ kind }: TableSettings): boolean => !!rulesOf(kind).derive

/** Writes can take a table past the limits of its derived parts. Its rows must go on serving. */
export function orRowsOnly<T>(
  settings: TableSettings,
  build: (rowsOnly: boolean) => Promise<T>,
): Promise<T> {
  return build(false).catch((error) => {
    if (hasDerivedParts(settings) && hasCode(error, 'TABLE_TOO_LARGE')) return build(true)
    throw error
  })
}

/** What a table's summary says of its parts. */
export function costOf(parts: readonly PlannedPart[]): TableCost {
  const { layout, lookupMilliseconds } = parts[0]
  return { layout, lookupMilliseconds, memoryBytes: sum(parts.map((part) => part.memoryBytes)) }
}

export interface TableCost {
  /** Of the part `rows`. */
  readonly layout: Layout
  /** Held by each shard. */
  readonly memoryBytes: number
  /** A rough time for one lookup on one thread. */
  readonly lookupMilliseconds: number
}
