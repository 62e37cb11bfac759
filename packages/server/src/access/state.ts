import { randomBytes } from 'node:crypto'
import type { AccessMode } from '@blindkv/shared'
import { BlindKvError, LAST_EPOCH } from '@blindkv/shared'
import type { Census, GroupSummary } from '../addon/access-types.ts'
import { loadAddon } from '../addon/load.ts'
import type { TableReader } from '../disk/reader.ts'
import type { StateChanges } from '../disk/types.ts'
import { bufferOf } from '../rows/chunk.ts'
import type { LengthHistogram } from '../rows/histogram.ts'

const SEED_BYTES = 32

export const newSeed = (): Buffer => randomBytes(SEED_BYTES)

export interface KnownKeysState {
  readonly mode: 'known-keys'
  /** Secret: the OPRF's key comes from it. Hex. */
  readonly seed: string
}

export interface GrantsState {
  readonly mode: 'grants'
  /** The latest epoch that may have been served. 0 before the first build. */
  readonly epoch: number
  /**
   * Secret: all that looks random in this epoch comes from it, so that its builds are alike. Hex.
   * Absent until `nextAccessState` has begun an epoch in data format 2.
   */
  readonly epochSeed?: string
  /** The lengths to which this epoch pads values. */
  readonly widths: number[]
  /** Secret: the audiences and their seeds, which only the addon reads. */
  readonly rules: string
  readonly census: Census
  readonly groups: GroupSummary[]
}

/** All that access control remembers of a table, as one JSON value. Never log or export it. */
export type AccessState = { readonly mode: 'public' } | KnownKeysState | GrantsState

/** A replacement in the same mode keeps the state, so grants outlive a daily import. */
export function accessStateFor(mode: AccessMode, previous?: AccessState): AccessState {
  if (previous?.mode === mode) return previous
  if (mode === 'public') return { mode }
  if (mode === 'known-keys') return { mode, seed: newSeed().toString('hex') }
  const census = { keys: 0, extraCopies: 0, mostCopies: 0 }
  return { mode, epoch: 0, widths: [], rules: '', census, groups: [] }
}

/** The state for a new build, whose rows may differ from the last one's. */
export function nextAccessState(state: AccessState, storedLengths: LengthHistogram): AccessState {
  if (state.mode !== 'grants') return state
  if (state.epoch === LAST_EPOCH) {
    throw new BlindKvError('INTERNAL', 'the table has used its last epoch: export and drop it')
  }
  const widths = loadAddon().nextWidths(state.widths, storedLengths)
  // After a failed build or a restored backup the number comes round again, but never the seed.
  return { ...state, epoch: state.epoch + 1, epochSeed: newSeed().toString('hex'), widths }
}

export function wrongMode(table: string, actual: AccessMode, needed: AccessMode): BlindKvError {
  const message = `the access of "${table}" is ${actual}; this needs \`import --access ${needed}\``
  return new BlindKvError('WRONG_ACCESS_MODE', message)
}

const ACCESS_RECORD = 'access'

export function storedAccessState(table: TableReader): AccessState {
  const record = table.getState(ACCESS_RECORD)
  return record ? JSON.parse(bufferOf(record).toString()) : accessStateFor(table.info.access)
}

/** What a batch must hold to save a table's access state. */
export function accessRecord(state: AccessState): StateChanges {
  return [[ACCESS_RECORD, Buffer.from(JSON.stringify(state))]]
}
