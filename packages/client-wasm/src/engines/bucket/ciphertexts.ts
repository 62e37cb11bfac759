/** From the ciphertexts of a reply to the bytes of its buckets. Mirrors `bucket/reply.rs`. */

import { type Grid, gridShape, PRESETS } from '@blindkv/shared'
import { concatBytes } from '@noble/hashes/utils.js'
import type { Limb } from '../../crypto/ntt.ts'
import { pack } from '../../crypto/packing.ts'
import type { Secret } from '../../crypto/secret.ts'
import { readCoefficients, type Take } from '../coefficients.ts'

const { degree, plainModulus } = PRESETS.bucket

/** The plaintext of a ciphertext that so many keys share. Their coefficients take turns. */
function decryptShared(secret: Secret, grid: Grid, keys: number, take: Take): Limb {
  const { keysPerReply, replyBits } = gridShape(grid, 1)
  const c0 = new Float64Array(degree)
  for (let key = 0; key < keys; key++) {
    const sent = readCoefficients(take, degree / keysPerReply, replyBits[0])
    for (let at = 0; at < sent.length; at++) c0[at * keysPerReply + key] = sent[at]
  }
  // node-seal takes only a plain modulus that allows batching. So SEAL decrypts to a larger one
  // than any grid has, and we round.
  const plain = secret.decryptCoefficients([c0, readCoefficients(take, degree, replyBits[1])])
  const range = 2 ** grid.plainBits
  const scale = range / plainModulus
  return plain.map((coefficient) => (coefficient * scale + 0.5) & (range - 1))
}

/** Each key's two buckets in one grid, as they are stored. */
export function decryptBuckets(
  secret: Secret,
  grid: Grid,
  keys: number,
  take: Take,
): Uint8Array[][] {
  const { split, keysPerReply, resultCiphertexts } = gridShape(grid, 1)
  const lane = (plain: Limb, first: number): Uint8Array => {
    const own = new Float64Array(degree / split).map((_, at) => plain[first + at * split])
    return pack(own, grid.plainBits)
  }
  const buckets: Uint8Array[][] = []
  while (buckets.length < keys) {
    const sharing = Math.min(keysPerReply, keys - buckets.length)
    const plains = Array.from({ length: resultCiphertexts }, () =>
      decryptShared(secret, grid, sharing, take),
    )
    const bucket = (key: number, half: number): Uint8Array =>
      split > 1
        ? lane(plains[0], half * keysPerReply + key)
        : concatBytes(...plains.splice(0, grid.depth).map((plain) => lane(plain, 0)))
    for (let key = 0; key < sharing; key++) buckets.push([bucket(key, 0), bucket(key, 1)])
  }
  return buckets
}
