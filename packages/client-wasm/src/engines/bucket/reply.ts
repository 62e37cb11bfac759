import {
  type BucketLayout,
  FORMAT,
  type Grid,
  gridShape,
  hashKey,
  PRESETS,
  shardOf,
  viewOf,
} from '@blindkv/shared'
import { equalBytes } from '@noble/ciphers/utils.js'
import { concatBytes, hexToBytes } from '@noble/hashes/utils.js'
import { checksumOf, damaged } from '../../crypto/checks.ts'
import { pack, unpack } from '../../crypto/packing.ts'
import type { Secret } from '../../crypto/secret.ts'
import { searchBucket, unmask } from './entry.ts'
import { positionOf } from './position.ts'

const { degree, primes, plainModulus } = PRESETS.bucket

/** One polynomial of a bucket, as bytes. `take` gives the next bytes of the reply. */
function decryptLayer(
  secret: Secret,
  grid: Grid,
  take: (length: number) => Uint8Array,
): Uint8Array {
  const parts = gridShape(grid, 1).replyBits.map((bits) => {
    const scale = primes[0] / 2 ** bits
    const part = unpack(take((degree * bits) / 8), bits)
    for (let at = 0; at < degree; at++) part[at] = Math.floor(part[at] * scale + 0.5)
    return part
  })
  // node-seal takes only a plain modulus that allows batching. So SEAL decrypts to a larger one
  // than any grid has, and we round.
  const plain = secret.decryptCoefficients(parts)
  const range = 2 ** grid.plainBits
  const scale = range / plainModulus
  for (let at = 0; at < degree; at++) plain[at] = (plain[at] * scale + 0.5) & (range - 1)
  return pack(plain, grid.plainBits)
}

/** Whether the checksum shows this to be the bucket that was asked for. */
function isWhole(bucket: Uint8Array, salt: string, place: readonly number[]): boolean {
  const numbers = new Uint8Array(4 * place.length)
  for (const [index, number] of place.entries()) viewOf(numbers).setUint32(4 * index, number, true)
  const expected = checksumOf(bucket.subarray(FORMAT.checksumBytes), hexToBytes(salt), numbers)
  return equalBytes(expected, bucket.subarray(0, FORMAT.checksumBytes))
}

export function longestEntry({ grids }: BucketLayout): number {
  return Math.max(...grids.map((grid) => grid.longestValue))
}

export function decryptBucketReply(
  secret: Secret,
  layout: BucketLayout,
  key: Uint8Array,
  reply: Uint8Array,
): Uint8Array | undefined {
  const { salt, shards, grids } = layout
  const [hash, shard] = [hashKey(salt, key), shardOf(key, shards)]
  let offset = 0
  const take = (length: number): Uint8Array => {
    offset += length
    return reply.subarray(offset - length, offset)
  }
  const buckets = grids.flatMap((grid, gridNumber) => {
    const { row, columns } = positionOf(hash, grid)
    return columns.map((column, half) => {
      const layers = Array.from({ length: grid.depth }, () => decryptLayer(secret, grid, take))
      const number = (2 * row + half) * grid.columns + column
      return { bytes: concatBytes(...layers), place: [shard, gridNumber, number] }
    })
  })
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
