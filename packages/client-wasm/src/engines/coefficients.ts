import { PRESETS } from '@blindkv/shared'
import type { Limb } from '../crypto/ntt.ts'
import { unpack } from '../crypto/packing.ts'

/** Gives the next bytes of a reply. */
export type Take = (length: number) => Uint8Array

export function readerOf(reply: Uint8Array): Take {
  let offset = 0
  return (length) => {
    offset += length
    return reply.subarray(offset - length, offset)
  }
}

/** So many rounded coefficients, as residues of the bucket preset's prime. */
export function readCoefficients(take: Take, count: number, bits: number): Limb {
  const scale = PRESETS.bucket.primes[0] / 2 ** bits
  const part = unpack(take((count * bits) / 8), bits)
  for (let at = 0; at < count; at++) part[at] = Math.floor(part[at] * scale + 0.5)
  return part
}
