import {
  checkedBytes,
  FORMAT,
  keysPerReply,
  type Layout,
  PRESETS,
  type PresetName,
  queryBytes,
  replyBytes,
} from '@blindkv/shared'
import { equalBytes } from '@noble/ciphers/utils.js'
import { concatBytes } from '@noble/hashes/utils.js'
import { checksumOf, DamagedInTransit, mapAll } from '../crypto/checks.ts'
import { evaluationKeys } from '../crypto/evaluation-keys.ts'
import { loadSeal } from '../crypto/seal.ts'
import { Parameters, Secret } from '../crypto/secret.ts'
import { engineOf, type Values } from './index.ts'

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
    return concatBytes(
      ...keys.flatMap((key) => engineOf(layout).encrypt(this.#secret, layout, key)),
    )
  }

  /** Each key's value, or undefined if it is proved absent. Otherwise throws `BAD_REPLY`. */
  decryptReplies(
    layout: Layout,
    keys: readonly Uint8Array[],
    queries: Uint8Array,
    replies: Uint8Array,
  ): Values {
    return mapAll(checkedReplies(layout, keys, queries, replies), (reply) =>
      engineOf(layout).decrypt(this.#secret, layout, reply.keys, reply.body),
    ).flat()
  }

  /** Frees the WebAssembly objects. */
  close(): void {
    this.#secret.close()
  }
}

/** Each reply's keys and ciphertexts, once its checksum shows that they belong together. */
function checkedReplies(
  layout: Layout,
  keys: readonly Uint8Array[],
  queries: Uint8Array,
  replies: Uint8Array,
): { keys: Uint8Array[]; body: Uint8Array }[] {
  const [queryLength, expected] = [queryBytes(layout), replyBytes(layout, keys.length)]
  if (replies.length !== expected) {
    throw new DamagedInTransit(`it has ${replies.length} bytes instead of ${expected}`)
  }
  const most = keysPerReply(layout)
  const checked = (key: number): Uint8Array =>
    queries.subarray(key * queryLength).subarray(0, checkedBytes(layout))
  return Array.from({ length: Math.ceil(keys.length / most) }, (_, index) => {
    const first = index * most
    const own = keys.slice(first, first + most)
    const reply = replies.subarray(
      replyBytes(layout, first),
      replyBytes(layout, first + own.length),
    )
    const body = reply.subarray(0, -FORMAT.checksumBytes)
    const checksum = checksumOf(...own.map((_, key) => checked(first + key)), body)
    if (equalBytes(checksum, reply.subarray(body.length))) return { keys: own, body }
    throw new DamagedInTransit('its checksum is wrong')
  })
}

/** Microsoft SEAL, loaded once. */
export interface Cryptography {
  /** Makes a new secret key, or restores an exported one. */
  openSession(preset: PresetName, exported?: Uint8Array): Session
}

export async function loadCryptography(wasm: WebAssembly.Module): Promise<Cryptography> {
  const seal = await loadSeal(wasm)
  const byPreset: Partial<Record<PresetName, Parameters>> = {}
  return {
    openSession(preset, exported) {
      byPreset[preset] ??= new Parameters(seal, PRESETS[preset])
      return new Session(new Secret(byPreset[preset], exported))
    },
  }
}
