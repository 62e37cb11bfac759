import { type BucketLayout, FORMAT, type Grid, gridShape, hashKey, shardOf } from '@blindkv/shared'
import { equalBytes } from '@noble/ciphers/utils.js'
import { blake3 } from '@noble/hashes/blake3.js'
import { concatBytes, hexToBytes, utf8ToBytes } from '@noble/hashes/utils.js'
import { checksumOf, damaged, mapAll } from '../../crypto/checks.ts'
import type { Secret } from '../../crypto/secret.ts'
import { readerOf } from '../coefficients.ts'
import { decryptBuckets } from './ciphertexts.ts'
import { searchBucket, unmask } from './entry.ts'
import { type Position, positionsOf, seedOf, wordsOf } from './position.ts'

/** Takes off the public pad under which a byte scan stores a cell. Mirrors `bucket/bytes.rs`. */
function unwhiten(bucket: Uint8Array, grid: Grid, seed: Uint8Array, at: Position): void {
  const { split } = gridShape(grid, 1)
  const options = { context: utf8ToBytes('blindkv whitening'), dkLen: split * bucket.length }
  const pad = blake3(concatBytes(seed, wordsOf(at.matrix, at.row, at.column)), options)
  const start = (at.bucket % split) * bucket.length
  for (let byte = 0; byte < bucket.length; byte++) bucket[byte] ^= pad[start + byte]
}

/** Whether the checksum shows this to be the bucket that was asked for. */
function isWhole(bucket: Uint8Array, salt: string, place: readonly number[]): boolean {
  const numbers = wordsOf(...place)
  const expected = checksumOf(bucket.subarray(FORMAT.checksumBytes), hexToBytes(salt), numbers)
  return equalBytes(expected, bucket.subarray(0, FORMAT.checksumBytes))
}

export function longestEntry({ grids }: BucketLayout): number {
  return Math.max(...grids.map((grid) => grid.longestValue))
}

export function decryptBucketReply(
  secret: Secret,
  layout: BucketLayout,
  keys: readonly Uint8Array[],
  reply: Uint8Array,
): (Uint8Array | undefined)[] {
  const take = readerOf(reply)
  const byGrid = layout.grids.map((grid) => decryptBuckets(secret, grid, keys.length, take))
  const storedFor = (index: number): Uint8Array[][] => byGrid.map((byKey) => byKey[index])
  return mapAll(keys, (key, index) => findValue(layout, key, storedFor(index)))
}

/** `stored` has the key's two buckets in each grid. */
function findValue(
  layout: BucketLayout,
  key: Uint8Array,
  stored: readonly Uint8Array[][],
): Uint8Array | undefined {
  const { salt, shards, grids } = layout
  const [hash, shard] = [hashKey(salt, key), shardOf(key, shards)]
  const buckets = grids.flatMap((grid, gridNumber) =>
    positionsOf(hash, grid).map((position, half) => {
      const bytes = stored[gridNumber][half]
      if (grid.scan === 'bytes') unwhiten(bytes, grid, seedOf(salt, gridNumber), position)
      return { bytes, place: [shard, gridNumber, position.bucket] }
    }),
  )
  // A bad bucket is read like a good one, so that the time taken does not tell them apart.
  const searches = buckets.map(({ bytes }) =>
    searchBucket(bytes.subarray(FORMAT.checksumBytes), hash),
  )
  const entry = searches.find(({ isFound }) => isFound) ?? searches[0]
  const value = unmask(entry, hash, longestEntry(layout))
  if (buckets.map(({ bytes, place }) => isWhole(bytes, salt, place)).includes(false)) {
    throw damaged('it does not decrypt to the buckets that were asked for')
  }
  if (value.length < entry.masked.length || !searches.every(({ isWellFormed }) => isWellFormed)) {
    throw damaged('an entry is too long')
  }
  return entry.isFound ? value : undefined
}
