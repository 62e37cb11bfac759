import { constants } from 'node:os'
import { BlindKvError } from '@blindkv/shared'
import { open, type RootDatabase, type RootDatabaseOptions } from 'lmdb'
import type { TableLocation } from './types.ts'

/**
 * Reads give views into LMDB's own buffers, which the next read overwrites. A range is of one kind
 * of record, so its keys come without their first byte.
 */
export type Database = RootDatabase<Uint8Array, Uint8Array>

type Viewer = (bytes: Uint8Array, start: number, length: number) => Uint8Array

/** Making a view costs more than reading a record, so those into the latest buffer are kept. */
function createViewer(): Viewer {
  let latest = { bytes: new Uint8Array() as Uint8Array, start: 0, views: [] as Uint8Array[] }
  return (bytes, start, length) => {
    if (bytes !== latest.bytes || start !== latest.start) latest = { bytes, start, views: [] }
    latest.views[length] ??= new Uint8Array(bytes.buffer, bytes.byteOffset + start, length)
    return latest.views[length]
  }
}

const [keyView, valueView] = [createViewer(), createViewer()]

const viewsWithoutCopies = {
  keyEncoder: {
    writeKey(key: Uint8Array, target: Uint8Array, start: number): number {
      target.set(key, start)
      return start + key.length
    },
    readKey: (bytes: Uint8Array, start: number, end: number): Uint8Array =>
      keyView(bytes, start + 1, end - start - 1),
  },
  encoder: {
    encode: (value: Uint8Array): Uint8Array => value,
    decode: (bytes: Uint8Array): Uint8Array => valueView(bytes, 0, bytes.length),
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
