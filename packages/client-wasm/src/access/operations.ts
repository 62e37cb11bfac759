import { decodeGrant, type Grant, NODE_BYTES, nodeEpochs } from '@blindkv/shared'
import { sha256 } from '@noble/hashes/sha2.js'
import { randomBytes } from '@noble/hashes/utils.js'
import { type Blinding, blind, finalize } from './oprf.ts'
import { epochRowKey, nodeAt } from './ratchet.ts'
import { ROW_KEY_BYTES } from './row-key.ts'

/** Opens nothing, but makes the same query as any other grant. */
function blankGrant(): Grant {
  return { firstEpoch: 1, nodes: randomBytes(nodeEpochs(1).length * NODE_BYTES) }
}

/** The cryptography of access control, which runs in the worker. */
export const ACCESS_OPERATIONS = {
  blindKeys(keys: readonly Uint8Array[]): Blinding[] {
    return keys.map((key) => blind(sha256(key)))
  },

  knownRowKeys(blindings: Blinding[], publicKey: Uint8Array, response: Uint8Array): Uint8Array[] {
    return finalize(blindings, publicKey, response).map((output) => output.slice(0, ROW_KEY_BYTES))
  },

  grantedRowKeys(
    keys: readonly Uint8Array[],
    tokens: readonly (string | undefined)[],
    epoch: number,
  ): Uint8Array[] {
    return keys.map((key, index) => {
      const token = tokens[index]
      const grant = token === undefined ? blankGrant() : decodeGrant(token)
      const standIn = randomBytes(NODE_BYTES)
      // A grant may be newer than a cached manifest. The server then refuses that as stale.
      return epochRowKey(nodeAt(grant, epoch) ?? standIn, epoch, key)
    })
  },
}
