import type { AccessMode, Engine, Kind, TableSettings } from '@blindkv/shared'
import { BlindKvError, kindSchema, tableSettingsSchema } from '@blindkv/shared'
import * as v from 'valibot'
import type { RowEncoding } from '../access/encoding.ts'
import { encodingFor } from '../access/encoding.ts'
import type { AccessState, GrantsState } from '../access/state.ts'
import { accessStateFor, storedAccessState } from '../access/state.ts'
import type { Runner } from '../addon/pool.ts'
import { remove } from '../disk/folder.ts'
import type { Snapshot } from '../disk/snapshot.ts'
import { withSnapshot } from '../disk/snapshot.ts'
import { stageTable } from '../disk/staging.ts'
import type { Store } from '../disk/store.ts'
import type { TableLocation } from '../disk/types.ts'
import { parseRequest } from '../errors.ts'
import type { RowChunk } from '../rows/chunk.ts'
import type { LengthHistogram } from '../rows/histogram.ts'
import { countLengths, sortedLengths } from '../rows/histogram.ts'
import { checkTableName } from '../rows/limits.ts'
import type { Chunks } from '../rows/streams.ts'
import { mapChunks } from '../rows/streams.ts'
import { admitRows } from './admit.ts'
import type { Source } from './blueprint.ts'

/** Staging takes memory too, so an upload is planned now and then, from this size on. */
const FIRST_CHECK_BYTES = 8 * 2 ** 20

/** Each is by default what the table had, so that a daily import changes nothing but the rows. */
export interface ReplaceOptions {
  /** `values` for a new table. `checkPassword` and `checkCredentials` each need their own. */
  readonly kind?: Kind | Kind['name']
  /** `bucket` for a new table. */
  readonly engine?: Engine
  readonly ignoreCase?: boolean
  /** `public` for a new table. */
  readonly access?: AccessMode
}

const optionsSchema = v.partial(
  v.strictObject({
    ...tableSettingsSchema.entries,
    kind: v.pipe(
      v.unknown(),
      v.transform((kind) => (typeof kind === 'string' ? { name: kind } : kind)),
      kindSchema,
    ),
  }),
)

export function parseReplaceOptions(options: unknown): Partial<TableSettings> {
  return parseRequest(optionsSchema, options, 'options')
}

export function settingsFor(
  named: Partial<TableSettings>,
  previous?: TableSettings,
): TableSettings {
  return {
    kind: named.kind ?? previous?.kind ?? { name: 'values' },
    engine: named.engine ?? previous?.engine ?? 'bucket',
    ignoreCase: named.ignoreCase ?? previous?.ignoreCase ?? false,
    access: named.access ?? previous?.access ?? 'public',
  }
}

/** What a replacement takes over from the table before it. */
export type Predecessor = Pick<Source, 'settings' | 'state'>

/** Stored rows that wait to become a table. */
export interface Upload extends Omit<Source, 'state'> {
  readonly location: TableLocation
  /** The new table's state, given the old table at the moment when it is replaced. */
  stateAfter(current?: Predecessor): AccessState
}

/** Where tables live: a server's folder, a cluster, or a folder that the CLI has opened. */
export interface Destination<Result> {
  readonly runner: Runner
  /** A place where nothing is yet. */
  stage(): TableLocation
  /** Throws if a table that begins with such rows cannot be held. */
  checkSize?(engine: Engine, lengths: LengthHistogram): Promise<void>
  /** Plans, builds and swaps. If it fails, the old table stays. */
  install(upload: Upload): Promise<Result>
}

/** A replacement in the same mode keeps the secrets, so grants outlive a daily import. */
function stateFor(settings: TableSettings, previous?: Predecessor): AccessState {
  const state = accessStateFor(settings.access, previous?.state)
  if (state.mode !== 'grants' || settings.ignoreCase === previous?.settings.ignoreCase) return state
  // Grants name keys as one case rule spells them. Under another they could not be revoked.
  return { ...(accessStateFor('grants') as GrantsState), epoch: state.epoch }
}

/** Creates a table or replaces it whole: admits its rows, stages them, and has them installed. */
export class Replacement<Result> {
  readonly settings: TableSettings
  readonly #name: string
  readonly #destination: Destination<Result>
  readonly #state: AccessState
  readonly #encoding: RowEncoding

  constructor(
    destination: Destination<Result>,
    name: string,
    named: Partial<TableSettings>,
    previous?: Predecessor,
  ) {
    checkTableName(name)
    this.settings = settingsFor(named, previous?.settings)
    this.#name = name
    this.#destination = destination
    this.#state = stateFor(this.settings, previous)
    this.#encoding = encodingFor(this.#state, destination.runner)
  }

  async from(chunks: Chunks): Promise<Result> {
    const location = this.#destination.stage()
    const admitted = mapChunks(chunks, (chunk) => admitRows(chunk, this.settings, this.#encoding))
    try {
      await stageTable(location, this.settings, this.#whileFitting(admitted))
      return await this.#install(location)
    } finally {
      await remove(location)
    }
  }

  /** For rows that the importer has checked and staged. `read` is called if they must be again. */
  fromStaged(location: TableLocation, read: (snapshot: Snapshot) => Chunks): Promise<Result> {
    if (this.#encoding.storesRowsAsGiven) return this.#install(location)
    return withSnapshot(location, (snapshot) => this.from(read(snapshot)))
  }

  #install(location: TableLocation): Promise<Result> {
    const { settings } = this
    return withSnapshot(location, (snapshot) =>
      this.#destination.install({
        name: this.#name,
        settings,
        location,
        lengths: snapshot.lengths(),
        chunks: () => snapshot.chunks(),
        // Epochs and revocations go on during an upload. A known-keys seed is in the rows already.
        stateAfter: (current) =>
          this.#encoding.storesRowsAsGiven ? stateFor(settings, current) : this.#state,
      }),
    )
  }

  async *#whileFitting(chunks: Chunks): AsyncGenerator<RowChunk> {
    const counts = new Map<number, number>()
    let [bytes, nextCheck] = [0, FIRST_CHECK_BYTES]
    for await (const chunk of chunks) {
      countLengths(counts, chunk)
      bytes += chunk.length
      yield chunk
      if (bytes < nextCheck) continue
      nextCheck = 1.25 * bytes
      await this.#destination.checkSize?.(this.settings.engine, sortedLengths(counts))
    }
  }
}

/** A damaged table's secrets cannot be trusted, so its grants end. */
export function storedPredecessor(
  store: Store,
  name: string,
  named: Partial<TableSettings>,
): Predecessor | undefined {
  const table = store.table(name)
  if (table) return { settings: table.info, state: storedAccessState(table) }
  const { error, settings } = store.damaged.get(name) ?? {}
  if (settings) return { settings, state: accessStateFor(settings.access) }
  if (!error || named.access) return undefined
  const advice = 'its settings are lost too, so name them all, --access among them'
  throw new BlindKvError('TABLE_DAMAGED', `${error.message}; ${advice}`)
}
