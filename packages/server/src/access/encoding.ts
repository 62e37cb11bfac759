import type { Manifest } from '@blindkv/shared'
import { bufferToMove } from '../addon/job.ts'
import { loadAddon } from '../addon/load.ts'
import type { Runner } from '../addon/pool.ts'
import type { RowChunk } from '../rows/chunk.ts'
import type { LengthHistogram } from '../rows/histogram.ts'
import { type AccessState, type GrantsState, type KnownKeysState, newSeed } from './state.ts'

/** Turns a whole table's stored rows into the engine's rows. */
export interface BuildEncoder {
  /** May take the rows' buffer. */
  encode(rows: RowChunk): Promise<RowChunk>
  /** The rows that follow the stored ones. */
  finish(): Promise<RowChunk>
  close(): void
}

/** When lookups see a write to a part. */
export type Writes = 'in place' | 'at the next build'

/** How an access mode turns users' rows into stored rows, and those into the engine's. */
export interface RowEncoding {
  readonly access: Manifest['access']
  readonly writes: Writes
  /** Whether `admit` changes nothing. */
  readonly storesRowsAsGiven: boolean
  /** The engine's value lengths, from the stored ones. */
  lengths(stored: LengthHistogram, shards?: number): LengthHistogram
  /** Uploaded rows to stored rows. */
  admit(rows: RowChunk): Promise<RowChunk>
  /** For one build, whose nonces follow from it. */
  buildSeed(): Uint8Array
  beginBuild(place: { shard: number; shards: number }): Promise<BuildEncoder>
  /** Stored rows to the engine's rows, for a live write. */
  encode(rows: RowChunk): Promise<RowChunk>
  /** Stored rows to exported rows. */
  reveal(rows: RowChunk): Promise<RowChunk>
}

const unchanged = async (rows: RowChunk): Promise<RowChunk> => rows

/** For tables whose rows are encoded alike in a build and in a live write. */
function rowByRow(
  encode: RowEncoding['encode'],
): Pick<RowEncoding, 'writes' | 'encode' | 'buildSeed' | 'beginBuild'> {
  return {
    writes: 'in place',
    encode,
    buildSeed: newSeed,
    beginBuild: async () => ({ encode, finish: async () => new Uint8Array(), close() {} }),
  }
}

export const PLAIN_ENCODING: RowEncoding = {
  access: { mode: 'public' },
  lengths: (stored) => stored,
  storesRowsAsGiven: true,
  admit: unchanged,
  reveal: unchanged,
  ...rowByRow(unchanged),
}

function knownKeysEncoding(state: KnownKeysState, runner: Runner): RowEncoding {
  const seed = Buffer.from(state.seed, 'hex')
  const publicKey = Buffer.from(loadAddon().oprfPublicKey(seed)).toString('hex')
  return {
    access: { mode: state.mode, publicKey },
    lengths: (stored) => loadAddon().knownKeysLengths(stored),
    storesRowsAsGiven: false,
    admit: (rows) => runner.call('admitKnownKeys', seed, rows),
    reveal: (rows) => runner.call('revealKnownKeys', rows),
    ...rowByRow((rows) => runner.call('sealKnownKeys', seed, rows)),
  }
}

function grantsEncoding(state: GrantsState, runner: Runner): RowEncoding {
  const { mode, epoch, widths, rules, census, epochSeed } = state
  const seed = Buffer.from(epochSeed ?? '', 'hex')
  return {
    access: { mode, epoch },
    writes: 'at the next build',
    lengths: (stored, shards = 1) => loadAddon().grantsLengths(census, widths, stored, shards),
    storesRowsAsGiven: true,
    admit: unchanged,
    reveal: unchanged,
    encode: () => Promise.reject(new Error('a write within an epoch would show which row changed')),
    buildSeed: () => seed,
    async beginBuild({ shard, shards }) {
      const handle = await runner.call('beginEpoch', rules, epoch, widths, seed)
      return {
        encode: (rows) => runner.callFor('bucket', 'sealEpoch', [handle, rows], bufferToMove(rows)),
        finish: () => runner.call('finishEpoch', handle, shard, shards),
        // Freeing a million audiences takes a while, so a thread does it while there is one.
        close: () => void runner.call('release', handle).catch(() => loadAddon().release(handle)),
      }
    },
  }
}

export function encodingFor(state: AccessState, runner: Runner): RowEncoding {
  if (state.mode === 'known-keys') return knownKeysEncoding(state, runner)
  return state.mode === 'grants' ? grantsEncoding(state, runner) : PLAIN_ENCODING
}
