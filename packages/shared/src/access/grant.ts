// A grant is `bkg1_` and then, in base64url, `u32le first epoch, nodes, checksum`. The checksum
// tells a grant that was cut or mistyped from one that is denied.
import { sha256 } from '@noble/hashes/sha2.js'
import { concatBytes } from '@noble/hashes/utils.js'
import { base64urlnopad } from '@scure/base'
import { BlindKvError } from '../errors/index.ts'
import { viewOf } from '../key-hash.ts'
import { LAST_EPOCH } from './modes.ts'

export const NODE_BYTES = 16
const PREFIX = 'bkg1_'
const EPOCH_BYTES = 4
const CHECKSUM_BYTES = 4
const SHAPE = new RegExp(`^${PREFIX}(?:[\\w-]{4}){8,173}(?:[\\w-]{2,3})?$`)

export interface Grant {
  readonly firstEpoch: number
  /** The ratchet's nodes for `nodeEpochs(firstEpoch)`, end to end. */
  readonly nodes: Uint8Array
}

/** The epochs whose nodes, together, yield `first` and every later epoch. */
export function nodeEpochs(first: number): number[] {
  const epochs: number[] = []
  for (let epoch = first; epoch <= LAST_EPOCH; epoch += (epoch & -epoch) >>> 0) epochs.push(epoch)
  return epochs
}

export function encodeGrant({ firstEpoch, nodes }: Grant): string {
  const body = concatBytes(new Uint8Array(EPOCH_BYTES), nodes)
  viewOf(body).setUint32(0, firstEpoch, true)
  return PREFIX + base64urlnopad.encode(concatBytes(body, sha256(body).slice(0, CHECKSUM_BYTES)))
}

function readGrant(text: string): Grant | undefined {
  let bytes: Uint8Array
  try {
    bytes = base64urlnopad.decode(text.slice(PREFIX.length))
  } catch {
    return undefined
  }
  const firstEpoch = viewOf(bytes).getUint32(0, true)
  const grant = { firstEpoch, nodes: bytes.slice(EPOCH_BYTES, -CHECKSUM_BYTES) }
  const isWhole =
    firstEpoch > 0 && grant.nodes.length === nodeEpochs(firstEpoch).length * NODE_BYTES
  return isWhole && encodeGrant(grant) === text ? grant : undefined
}

/** Ignores white space, as left by a file or by a mail that wraps lines. */
export function decodeGrant(token: string): Grant {
  const text = typeof token === 'string' ? token.replace(/\s/g, '') : ''
  const grant = SHAPE.test(text) ? readGrant(text) : undefined
  if (grant) return grant
  // The message must not quote the token: errors end up in logs.
  const problem = text.startsWith(PREFIX) ? 'is cut off or mistyped' : `must begin with ${PREFIX}`
  throw new BlindKvError('BAD_GRANT', `the grant ${problem}`)
}
