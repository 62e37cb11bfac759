import type { AccessMode, Engine, GivenKind, Kind, TableSettings } from '@blindkv/shared'
import { BlindKvError, kindSchema, tableSettingsSchema } from '@blindkv/shared'
import * as v from 'valibot'
import type { RowEncoding } from '../access/encoding.ts'
import { encodingFor } from '../access/encoding.ts'
import type { AccessState, GrantsState } from '../access/state.ts'
import { accessStateFor, storedAccessState } from '../access/state.ts'
import type { Snapshot } from '../disk/snapshot.ts'
import { withSnapshot } from '../disk/snapshot.ts'
import type { Store } from '../disk/store.ts'
import type { TableLocation } from '../disk/types.ts'
import { parseRequest } from '../errors.ts'
import { checkTableName } from '../rows/limits.ts'
import type { Chunks } from '../rows/streams.ts'
import { mapChunks } from '../rows/streams.ts'
import { admitRows } from './admit.ts'
import type { Destination, Predecessor, Successor } from './destination.ts'
import { installRows, installStaged } from './destination.ts'

/** Each is by default what the table had, so that a daily import changes nothing but the rows. */
export interface ReplaceOptions {
  /** `values` for a new table. `checkPassword` and `checkCredentials` each need their own. */
  readonly kind?: GivenKind | Kind['name']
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
  readonly #destination: Destination<Result>
  readonly #successor: Successor
  readonly #encoding: RowEncoding

  constructor(
    destination: Destination<Result>,
    name: string,
    named: Partial<TableSettings>,
    previous?: Predecessor,
  ) {
    checkTableName(name)
    const settings = settingsFor(named, previous?.settings)
    const state = stateFor(settings, previous)
    this.settings = settings
    this.#destination = destination
    this.#encoding = encodingFor(state, destination.runner)
    this.#successor = {
      name,
      settings,
      // Epochs and revocations go on during an upload. A known-keys seed is in the rows already.
      stateAfter: (current) =>
        this.#encoding.storesRowsAsGiven ? stateFor(settings, current) : state,
    }
  }

  from(chunks: Chunks): Promise<Result> {
    const admitted = mapChunks(chunks, (chunk) => admitRows(chunk, this.settings, this.#encoding))
    return installRows(this.#destination, this.#successor, admitted)
  }

  /** For rows that the importer has checked and staged. `read` is called if they must be again. */
  fromStaged(location: TableLocation, read: (snapshot: Snapshot) => Chunks): Promise<Result> {
    return this.#encoding.storesRowsAsGiven
      ? installStaged(this.#destination, this.#successor, location)
      : withSnapshot(location, (snapshot) => this.from(read(snapshot)))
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
