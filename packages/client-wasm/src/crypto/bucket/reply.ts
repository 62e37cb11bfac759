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
import { checksumOf, damaged, mapAll } from '../checks.ts'
import { pack, unpack } from '../packing.ts'
import type { Secret } from '../secret.ts'
import { findEntry, unmask } from './entry.ts'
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

/** What follows the checksum, if that shows this to be the bucket that was asked for. */
function checked(bucket: Uint8Array, salt: string, place: readonly number[]): Uint8Array {
  const numbers = new Uint8Array(4 * place.length)
  for (const [index, number] of place.entries()) viewOf(numbers).setUint32(4 * index, number, true)
  const contents = bucket.subarray(FORMAT.checksumBytes)
  const expected = checksumOf(contents, hexToBytes(salt), numbers)
  if (equalBytes(expected, bucket.subarray(0, FORMAT.checksumBytes))) return contents
  throw damaged('it does not decrypt to the bucket that was asked for')
}

export function decryptBucketReply(
  secret: Secret,
  { salt, shards, grids }: BucketLayout,
  key: Uint8Array,
  reply: Uint8Array,
): Uint8Array | undefined {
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
  const entries = mapAll(buckets, ({ bytes, place }) =>
    findEntry(checked(bytes, salt, place), hash),
  )
  const longest = Math.max(...grids.map((grid) => grid.longestValue))
  return unmask(entries.find(Boolean), hash, longest)
}
