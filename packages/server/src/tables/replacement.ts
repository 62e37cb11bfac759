/** What replacing a whole table means, on one machine and in a cluster. */
import { BlindKvError, type Content, type Engine } from '@blindkv/shared'
import * as v from 'valibot'
import { encodingFor } from '../access/encoding.ts'
import { type AccessState, accessStateFor, type GrantsState } from '../access/state.ts'
import type { Runner } from '../addon/pool.ts'
import {
  type AccessMode,
  type DamagedTable,
  settingsSchema,
  type TableSettings,
} from '../disk/types.ts'
import { parseRequest } from '../errors.ts'
import { type Chunks, mapChunks } from '../rows/streams.ts'
import { admitRows } from './rows.ts'

/** Each is by default what the table had, so that a daily import changes nothing but the rows. */
export interface ReplaceOptions {
  /** `bucket` for a new table. */
  readonly engine?: Engine
  readonly ignoreCase?: boolean
  /** `rows` for a new table. `checkPassword` and `checkCredentials` need one of the others. */
  readonly content?: Content
  /** `public` for a new table. */
  readonly access?: AccessMode
}

/** What a replacement takes over from the table before it. */
export interface Predecessor {
  readonly settings: TableSettings
  readonly state: AccessState
}

/** Its secrets cannot be trusted, so its grants end. Without its settings, nothing is assumed. */
export function damagedPredecessor(
  { error, settings }: DamagedTable,
  { access }: ReplaceOptions,
): Predecessor | undefined {
  if (settings) return { settings, state: accessStateFor(settings.access) }
  if (access) return undefined
  const advice = 'its settings are lost too, so name them all, --access among them'
  throw new BlindKvError('TABLE_DAMAGED', `${error.message}; ${advice}`)
}

const DEFAULT_SETTINGS: TableSettings = {
  engine: 'bucket',
  ignoreCase: false,
  content: 'rows',
  access: 'public',
}

export function settingsFor(options: ReplaceOptions, previous = DEFAULT_SETTINGS): TableSettings {
  return {
    engine: options.engine ?? previous.engine,
    ignoreCase: options.ignoreCase ?? previous.ignoreCase,
    content: options.content ?? previous.content,
    access: options.access ?? previous.access,
  }
}

/** A replacement in the same mode keeps the secrets, so grants outlive a daily import. */
export function stateFor(settings: TableSettings, previous?: Predecessor): AccessState {
  const state = accessStateFor(settings.access, previous?.state)
  if (state.mode !== 'grants' || settings.ignoreCase === previous?.settings.ignoreCase) return state
  // Grants name keys as one case rule spells them. Under another they could not be revoked.
  return { ...(accessStateFor('grants') as GrantsState), epoch: state.epoch }
}

const optionsSchema = v.partial(v.strictObject(settingsSchema.entries))

export function parseReplaceOptions(options: unknown): ReplaceOptions {
  return parseRequest(optionsSchema, options, 'options')
}

export interface Upload {
  readonly settings: TableSettings
  /** As they are to be stored. */
  readonly rows: Chunks
  /** The new table's state, given the old table's at the moment when it is replaced. */
  stateAfter(current?: Predecessor): AccessState
}

export function admitUpload(
  options: ReplaceOptions,
  previous: Predecessor | undefined,
  chunks: Chunks,
  runner: Runner,
): Upload {
  const settings = settingsFor(options, previous?.settings)
  const admitting = stateFor(settings, previous)
  const encoding = encodingFor(admitting, runner)
  return {
    settings,
    rows: mapChunks(chunks, (chunk) => admitRows(chunk, settings, encoding)),
    // Epochs and revocations go on during an upload. A known-keys seed is in the rows already.
    stateAfter: (current) => (encoding.frozen ? stateFor(settings, current) : admitting),
  }
}
