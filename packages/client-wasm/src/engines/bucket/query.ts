import {
  type BucketLayout,
  bitLength,
  FORMAT,
  type Grid,
  gridShape,
  hashKey,
  PRESETS,
  shardOf,
  sum,
} from '@blindkv/shared'
import { mulMod } from '../../crypto/modular.ts'
import { addPolynomial } from '../../crypto/ntt.ts'
import { packSeeded } from '../../crypto/packing.ts'
import type { Secret } from '../../crypto/secret.ts'
import { type Position, positionOf } from './position.ts'

const { gadgetBits, leavesPerQuery } = FORMAT.bucket
const { degree, primes } = PRESETS.bucket
const [prime] = primes
const HALF = (prime + 1) / 2
const GADGET = gadgetBits.map(
  (_, term) => 2 ** (bitLength(prime) - sum(gadgetBits.slice(0, term + 1))),
)

/** What each leaf is to hold after the server's expansion. */
function leavesOf(grid: Grid, shards: number, shard: number, position: Position): Float64Array {
  const { isDirect, columnBits, firstRowLeaf, leaves: count } = gridShape(grid, shards)
  const leaves = new Float64Array(count)
  const bits = position.columns.flatMap((column) =>
    Array.from({ length: columnBits }, (_, bit) => (column >> bit) & 1),
  )
  leaves.set(bits.flatMap((bit) => GADGET.map((term) => bit * term)))
  const buckets = position.columns.map((column, half) => half * grid.columns + column)
  for (const row of isDirect ? buckets : [position.row]) {
    leaves[firstRowLeaf + row * shards + shard] = Math.round(prime / 2 ** grid.plainBits)
  }
  return leaves
}

/** Expansion doubles a leaf at each level at which it still shares a node with another. */
function undoDoublings(leaves: Float64Array): Float64Array {
  const coefficients = leaves.slice()
  for (let index = 0; index < leaves.length; index++) {
    for (let step = 1; (index % step) + step < leaves.length; step *= 2) {
      coefficients[index] = mulMod(coefficients[index], HALF, prime)
    }
  }
  return coefficients
}

export function encryptBucketQuery(
  secret: Secret,
  { salt, shards, grids }: BucketLayout,
  key: Uint8Array,
): Uint8Array[] {
  const [hash, shard] = [hashKey(salt, key), shardOf(key, shards)]
  const pieces: Uint8Array[] = []
  for (const grid of grids) {
    const leaves = leavesOf(grid, shards, shard, positionOf(hash, grid))
    for (let start = 0; start < leaves.length; start += leavesPerQuery) {
      const query = secret.encryptZero()
      const coefficients = undoDoublings(leaves.subarray(start, start + leavesPerQuery))
      addPolynomial(query.limbs[0], coefficients, prime, degree)
      pieces.push(...packSeeded(query, primes))
    }
  }
  return pieces
}
