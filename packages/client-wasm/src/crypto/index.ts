import {
  FORMAT,
  type Layout,
  PRESETS,
  type PresetName,
  queryBytes,
  replyBytes,
} from '@blindkv/shared'
import { concatBytes } from '@noble/hashes/utils.js'
import { encryptBucketQuery } from './bucket/query.ts'
import { decryptBucketReply } from './bucket/reply.ts'
import { checksumOf, damaged, mapAll, sameBytes } from './checks.ts'
import { encryptEqualityQuery } from './equality/query.ts'
import { decryptEqualityReply } from './equality/reply.ts'
import { evaluationKeys } from './evaluation-keys.ts'
import { loadSeal } from './seal.ts'
import { Parameters, Secret } from './secret.ts'
import type { Cryptography, Session } from './session-types.ts'

export async function loadCryptography(wasm: WebAssembly.Module): Promise<Cryptography> {
  const seal = await loadSeal(wasm)
  const byPreset: Partial<Record<PresetName, Parameters>> = {}
  return {
    openSession(preset, exported) {
      byPreset[preset] ??= new Parameters(seal, PRESETS[preset])
      return sessionOf(new Secret(byPreset[preset], exported))
    },
  }
}

function sessionOf(secret: Secret): Session {
  return {
    exportSecret: () => secret.export(),
    evaluationKeys: (onProgress) => evaluationKeys(secret, onProgress),
    prepare: () => secret.prepare(),
    encryptQueries(layout, keys) {
      const encrypt = (key: Uint8Array): Uint8Array[] =>
        layout.engine === 'bucket'
          ? encryptBucketQuery(secret, layout, key)
          : encryptEqualityQuery(secret, layout, key)
      return concatBytes(...keys.flatMap(encrypt))
    },
    decryptReplies(layout, keys, queries, replies) {
      const bodies = checkedBodies(layout, keys.length, queries, replies)
      return mapAll(keys, (key, index) =>
        layout.engine === 'bucket'
          ? decryptBucketReply(secret, layout, key, bodies[index])
          : decryptEqualityReply(secret, layout, key, bodies[index]),
      )
    },
    close: () => secret.close(),
  }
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
    throw damaged(`it has ${replies.length} bytes instead of ${count * replyLength}`)
  }
  return Array.from({ length: count }, (_, index) => {
    const seed = queries.subarray(index * queryLength).subarray(0, FORMAT.seedBytes)
    const reply = replies.subarray(index * replyLength, (index + 1) * replyLength)
    const body = reply.subarray(0, -FORMAT.checksumBytes)
    if (sameBytes(checksumOf(seed, body), reply.subarray(body.length))) return body
    throw damaged('its checksum is wrong')
  })
}
