/**
 * A table's digest is the sum of its records' checksums, so a write updates it without a scan.
 * It finds damage, which LMDB does not look for. It is no defence against someone who can write.
 */
import { crc32 } from 'node:zlib'
import { BlindKvError } from '@blindkv/shared'
import { tableNameAt } from './folder.ts'
import type { TableLocation } from './types.ts'

// zlib forgets the running value when it is given no buffer, as an empty array may be.
const extend = (crc: number, bytes: Uint8Array): number =>
  bytes.length > 0 ? crc32(bytes, crc) : crc

export class Digest {
  sum: number

  constructor(sum = 0) {
    this.sum = sum
  }

  /** `name` is the record's key without its first byte. A `step` of -1 takes the record out. */
  count(kind: number, name: Uint8Array, value: Uint8Array, step = 1): void {
    const checksum = extend(extend(256 * name.length + kind, name), value)
    this.sum = (this.sum + step * checksum) >>> 0
  }

  /** Follows a change of one record. No value is no record. */
  replace(key: Uint8Array, before: Uint8Array | undefined, after: Uint8Array | undefined): void {
    const name = key.subarray(1)
    if (before) this.count(key[0], name, before, -1)
    if (after) this.count(key[0], name, after)
  }
}

export function damaged(location: TableLocation, problem: string): BlindKvError {
  return new BlindKvError(
    'TABLE_DAMAGED',
    `table ${tableNameAt(location)} is damaged (${problem}): restore it, import it again, or drop it`,
  )
}
