import { BlindKvError, decodeGrant, type Grant, NODE_BYTES, nodeEpochs } from '@blindkv/shared'
import { sha256 } from '@noble/hashes/sha2.js'
import { randomBytes } from '@noble/hashes/utils.js'
import type { Values } from '../values.ts'
import { type Blinding, blind, finalize } from './oprf.ts'
import { epochRowKey, nodeAt } from './ratchet.ts'
import { ROW_KEY_BYTES, unpad, unseal } from './row-key.ts'

/** Opens nothing, but makes the same query as any other grant. */
function blankGrant(): Grant {
  return { firstEpoch: 1, nodes: randomBytes(nodeEpochs(1).length * NODE_BYTES) }
}

function unsealAll(rowKeys: readonly Uint8Array[], sealed: Values): Values {
  return sealed.map((row, index) => row && unseal(rowKeys[index], row))
}

/** The cryptography of access control, which runs in the worker. */
export const ACCESS_OPERATIONS = {
  blindKeys(keys: readonly Uint8Array[]): Blinding[] {
    return keys.map((key) => blind(sha256(key)))
  },

  knownRowKeys(blindings: Blinding[], publicKey: Uint8Array, response: Uint8Array): Uint8Array[] {
    return finalize(blindings, publicKey, response).map((output) => output.slice(0, ROW_KEY_BYTES))
  },

  openKnownRows: unsealAll,

  grantedRowKeys(
    keys: readonly Uint8Array[],
    tokens: readonly (string | undefined)[],
    epoch: number,
  ): Uint8Array[] {
    return keys.map((key, index) => {
      const token = tokens[index]
      const grant = token === undefined ? blankGrant() : decodeGrant(token)
      // A grant may be newer than a cached manifest. The server then refuses that as stale.
      return epochRowKey(nodeAt(grant, epoch) ?? randomBytes(NODE_BYTES), epoch, key)
    })
  },

  /** A live grant always finds a row, if only one that says "absent". */
  openGrantedRows(rowKeys: readonly Uint8Array[], sealed: Values): Values {
    const padded = unsealAll(rowKeys, sealed)
    const values = padded.map((row) => row && unpad(row))
    const denied = padded.flatMap((row, index) => (row ? [] : [index + 1]))
    if (denied.length === 0) return values
    // Positions, not keys: errors end up in logs.
    const which = sealed.length === 1 ? 'this key' : `key ${denied.join(', ')} of ${sealed.length}`
    throw new BlindKvError('ACCESS_DENIED', `access denied: no live grant covers ${which}`)
  },
}
