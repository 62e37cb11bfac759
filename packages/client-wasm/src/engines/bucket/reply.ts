import {
  type BucketLayout,
  FORMAT,
  type Grid,
  gridShape,
  hashKey,
  PRESETS,
  shardOf,
} from '@blindkv/shared'
import { equalBytes } from '@noble/ciphers/utils.js'
import { blake3 } from '@noble/hashes/blake3.js'
import { concatBytes, hexToBytes, utf8ToBytes } from '@noble/hashes/utils.js'
import { checksumOf, damaged } from '../../crypto/checks.ts'
import { pack, unpack } from '../../crypto/packing.ts'
import type { Secret } from '../../crypto/secret.ts'
import { inColumnOrder } from '../product.ts'
import { searchBucket, unmask } from './entry.ts'
import { type Position, positionsOf, seedOf, wordsOf } from './position.ts'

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
  return pack(grid.scan === 'bytes' ? inColumnOrder(plain) : plain, grid.plainBits)
}

/** Takes off the public pad under which a byte scan stores a bucket. Mirrors `bucket/bytes.rs`. */
function unwhiten(bucket: Uint8Array, seed: Uint8Array, { matrix, row, column }: Position): void {
  const options = { context: utf8ToBytes('blindkv whitening'), dkLen: bucket.length }
  const pad = blake3(concatBytes(seed, wordsOf(matrix, row, column)), options)
  for (let at = 0; at < bucket.length; at++) bucket[at] ^= pad[at]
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
  const buckets = grids.flatMap((grid, gridNumber) =>
    positionsOf(hash, grid).map((position) => {
      const layers = Array.from({ length: grid.depth }, () => decryptLayer(secret, grid, take))
      const bytes = concatBytes(...layers)
      if (grid.scan === 'bytes') unwhiten(bytes, seedOf(salt, gridNumber), position)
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
