import { constants } from 'node:os'
import { BlindKvError } from '@blindkv/shared'
import { open, type RootDatabase, type RootDatabaseOptions } from 'lmdb'
import type { TableLocation } from './types.ts'

/** Ranges give views into LMDB's own buffers, which the next read overwrites. */
export type Database = RootDatabase<Uint8Array, Uint8Array>

const viewsWithoutCopies = {
  keyEncoder: {
    writeKey(key: Uint8Array, target: Uint8Array, start: number): number {
      target.set(key, start)
      return start + key.length
    },
    readKey: (bytes: Uint8Array, start: number, end: number): Uint8Array =>
      new Uint8Array(bytes.buffer, bytes.byteOffset + start, end - start),
  },
  encoder: {
    encode: (value: Uint8Array): Uint8Array => value,
    decode: (bytes: Uint8Array): Uint8Array =>
      new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length),
  },
}

export function openDatabase(
  location: TableLocation,
  options: Pick<RootDatabaseOptions, 'readOnly' | 'noSync'> = {},
): Database {
  const settings = {
    ...viewsWithoutCopies,
    noSubdir: false,
    permissionsMode: 0o600,
    // With this off, a commit resolves only once it is on disk.
    overlappingSync: false,
    // With this on, a failed commit also rejects a promise that nobody can handle.
    eventTurnBatching: false,
    ...options,
  }
  return open(location, settings as RootDatabaseOptions)
}

const { ENOSPC, EDQUOT, EFBIG, EIO } = constants.errno
// LMDB reports a write that the disk cut short as EIO.
const NO_ROOM: readonly unknown[] = [ENOSPC, EDQUOT, EFBIG, EIO, 'ENOSPC', 'EDQUOT', 'EFBIG']

export function diskFull(cause?: unknown): BlindKvError {
  const message = "the data folder's disk is full or refused a write; nothing was changed"
  return new BlindKvError('DISK_FULL', message, { cause })
}

/** Gives a full disk its code, and leaves other errors alone. */
export function storageError(error: unknown): unknown {
  return NO_ROOM.includes((error as { code?: unknown }).code) ? diskFull(error) : error
}
