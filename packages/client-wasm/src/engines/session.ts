import {
  FORMAT,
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
    const bodies = checkedBodies(layout, keys.length, queries, replies)
    return mapAll(keys, (key, index) =>
      engineOf(layout).decrypt(this.#secret, layout, key, bodies[index]),
    )
  }

  /** Frees the WebAssembly objects. */
  close(): void {
    this.#secret.close()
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
