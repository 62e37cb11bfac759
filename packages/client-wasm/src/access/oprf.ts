// The client's side of RFC 9497, ristretto255-SHA512, in verifiable mode.
import { BlindKvError, ELEMENT_BYTES } from '@blindkv/shared'
import { ristretto255_oprf } from '@noble/curves/ed25519.js'

export interface Blinding {
  readonly input: Uint8Array
  readonly blind: Uint8Array
  readonly blinded: Uint8Array
}

export function blind(input: Uint8Array): Blinding {
  return { input, ...ristretto255_oprf.voprf.blind(input) }
}

/** Takes the evaluated elements and then their proof, end to end. */
export function finalize(
  blindings: readonly Blinding[],
  publicKey: Uint8Array,
  response: Uint8Array,
): Uint8Array[] {
  const items = blindings.map((blinding, index) => ({
    ...blinding,
    evaluated: response.subarray(index * ELEMENT_BYTES, (index + 1) * ELEMENT_BYTES),
  }))
  const proof = response.subarray(items.length * ELEMENT_BYTES)
  try {
    return ristretto255_oprf.voprf.finalizeBatch(items, publicKey, proof)
  } catch {
    throw new BlindKvError('BAD_REPLY', "the server's evaluation does not match its proof")
  }
}
