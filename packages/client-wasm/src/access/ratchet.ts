// Follows a grant to a later epoch in 32 hashes. `ratchet.rs` explains the tree.
import { type Grant, NODE_BYTES, nodeEpochs, viewOf } from '@blindkv/shared'
import { sha256 } from '@noble/hashes/sha2.js'
import { concatBytes } from '@noble/hashes/utils.js'

const CHILD_DOMAIN = 1
const ROW_KEY_DOMAIN = 2

/** Undefined for an epoch before the grant's first. */
export function nodeAt({ firstEpoch, nodes }: Grant, epoch: number): Uint8Array | undefined {
  const starts = nodeEpochs(firstEpoch)
  const index = Math.max(0, starts.filter((start) => start <= epoch).length - 1)
  const path = epoch - starts[index]
  let node = nodes.subarray(index * NODE_BYTES, (index + 1) * NODE_BYTES)
  for (let bit = 31; bit >= 0; bit--) {
    // Hashing at every bit makes the time the same for every grant and epoch.
    const child = sha256(concatBytes(Uint8Array.of(CHILD_DOMAIN, bit), node))
    if ((path >>> bit) & 1) node = child.subarray(0, NODE_BYTES)
  }
  return epoch < firstEpoch ? undefined : node
}

export function epochRowKey(node: Uint8Array, epoch: number, key: Uint8Array): Uint8Array {
  const epochBytes = new Uint8Array(4)
  viewOf(epochBytes).setUint32(0, epoch, true)
  return sha256(concatBytes(Uint8Array.of(ROW_KEY_DOMAIN), node, epochBytes, sha256(key)))
}
