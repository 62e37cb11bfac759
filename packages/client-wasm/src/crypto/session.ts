import { FORMAT, type Layout, PRESETS, queryBytes, replyBytes } from '@blindkv/shared'
import { equalBytes } from '@noble/ciphers/utils.js'
import { concatBytes } from '@noble/hashes/utils.js'
import type { Values } from '../values.ts'
import { encryptBucketQuery } from './bucket/query.ts'
import { decryptBucketReply, longestEntry } from './bucket/reply.ts'
import { checksumOf, DamagedInTransit, mapAll } from './checks.ts'
import { encryptEqualityQuery } from './equality/query.ts'
import { decryptEqualityReply } from './equality/reply.ts'
import { evaluationKeys } from './evaluation-keys.ts'
import type { Secret } from './secret.ts'

/** The work that needs one secret key. Calls are synchronous, and some take a second. */
export class Session {
  readonly #secret: Secret

  constructor(secret: Secret) {
    this.#secret = secret
  }

  /** Bytes from which `openSession` restores this secret key. */
  exportSecret(): Uint8Array {
    return this.#secret.export()
  }

  /** A fresh upload for `POST /v1/keys/:preset`. Reports progress from 0 to 1. */
  evaluationKeys(onProgress?: (fraction: number) => void): Uint8Array {
    return evaluationKeys(this.#secret, onProgress)
  }

  /** Does the key-independent part of the next query now, to take it off the next lookup. */
  prepare(): void {
    this.#secret.prepare()
  }

  /** One query for each key, end to end. */
  encryptQueries(layout: Layout, keys: readonly Uint8Array[]): Uint8Array {
    const pieces = keys.flatMap((key) =>
      layout.engine === 'bucket'
        ? encryptBucketQuery(this.#secret, layout, key)
        : encryptEqualityQuery(this.#secret, layout, key),
    )
    return concatBytes(...pieces)
  }

  /** Each key's value, or undefined if it is proved absent. Otherwise throws `BAD_REPLY`. */
  decryptReplies(
    layout: Layout,
    keys: readonly Uint8Array[],
    queries: Uint8Array,
    replies: Uint8Array,
  ): Values {
    const bodies = checkedBodies(layout, keys.length, queries, replies)
    return mapAll(keys, (key, index) =>
      layout.engine === 'bucket'
        ? decryptBucketReply(this.#secret, layout, key, bodies[index])
        : decryptEqualityReply(this.#secret, layout, key, bodies[index]),
    )
  }

  /** Frees the WebAssembly objects. */
  close(): void {
    this.#secret.close()
  }
}

/** No row that a reply holds is longer. An equality plane has a byte for each slot at most. */
export function longestRow(layout: Layout): number {
  if (layout.engine === 'bucket') return longestEntry(layout.grids)
  return layout.planes * PRESETS[layout.preset].degree
}

/** Each reply's ciphertexts, once its checksum shows that they are whole and answer its query. */
function checkedBodies(
  layout: Layout,
  count: number,
  queries: Uint8Array,
  replies: Uint8Array,
): Uint8Array[] {
  const [queryLength, replyLength] = [queryBytes(layout), replyBytes(layout)]
  if (replies.length !== count * replyLength) {
    throw new DamagedInTransit(`it has ${replies.length} bytes instead of ${count * replyLength}`)
  }
  return Array.from({ length: count }, (_, index) => {
    const seed = queries.subarray(index * queryLength).subarray(0, FORMAT.seedBytes)
    const reply = replies.subarray(index * replyLength, (index + 1) * replyLength)
    const body = reply.subarray(0, -FORMAT.checksumBytes)
    if (equalBytes(checksumOf(seed, body), reply.subarray(body.length))) return body
    throw new DamagedInTransit('its checksum is wrong')
  })
}
