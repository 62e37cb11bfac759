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
import type { Secret } from '../../crypto/secret.ts'
import { encryptVectors } from '../product.ts'
import { encryptSparse } from '../sparse.ts'
import { type Position, positionsOf, seedOf } from './position.ts'

const { gadgetBits, leavesPerQuery } = FORMAT.bucket
const [prime] = PRESETS.bucket.primes
const HALF = (prime + 1) / 2
const GADGET = gadgetBits.map(
  (_, term) => 2 ** (bitLength(prime) - sum(gadgetBits.slice(0, term + 1))),
)

const bitsOf = (number: number, length: number): number[] =>
  Array.from({ length }, (_, bit) => (number >> bit) & 1)

/** What each leaf is to hold after the server's expansion. */
function leavesOf(grid: Grid, shards: number, shard: number, positions: Position[]): Float64Array {
  const shape = gridShape(grid, shards)
  const leaves = new Float64Array(shape.leaves)
  const bits = positions.flatMap(({ candidate }) => bitsOf(candidate, shape.columnBits))
  bits.push(...bitsOf(shard, shape.shardBits))
  leaves.set(bits.flatMap((bit) => GADGET.map((term) => bit * term)))
  for (const { matrix, row } of shape.scansBytes ? [] : positions) {
    const leaf = shape.firstRowLeaf + (matrix * shape.matrixRows + row) * shards + shard
    leaves[leaf] = Math.round(prime / 2 ** grid.plainBits)
  }
  return leaves
}

/** Expansion doubles a leaf at each level at which it still shares a node with a coefficient. */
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
  return grids.flatMap((grid, gridNumber) => {
    const { scansBytes, matrices, matrixRows, tree } = gridShape(grid, shards)
    const positions = positionsOf(hash, grid)
    const leaves = leavesOf(grid, shards, shard, positions)
    const pieces: Uint8Array[] = []
    for (let start = 0; start < leaves.length; start += leavesPerQuery) {
      const own = undoDoublings(leaves.subarray(start, start + leavesPerQuery))
      pieces.push(...encryptSparse(secret, own, tree))
    }
    if (!scansBytes) return pieces
    const vectors = Array.from({ length: matrices }, () => new Float64Array(matrixRows))
    for (const { matrix, row } of positions) vectors[matrix][row] = 2 ** -grid.plainBits
    return [...pieces, ...encryptVectors(secret, seedOf(salt, gridNumber), vectors)]
  })
}
