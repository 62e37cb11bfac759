import { readFile } from 'node:fs/promises'
import {
  decodeGrant,
  encodeLookupRequest,
  hashKey,
  manifestIds,
  nodeEpochs,
  PRESETS,
  type PresetName,
  parseManifest,
} from '@blindkv/shared'
import { epochRowKey, nodeAt } from '../../../client-wasm/src/access/ratchet.ts'
import { engineKey, unpad, unseal } from '../../../client-wasm/src/access/row-key.ts'
import { pack } from '../../../client-wasm/src/crypto/packing.ts'
import { loadCryptography } from '../../../client-wasm/src/engines/session.ts'
import { decryptedDuring } from '../engines/direct.ts'
import { post } from '../support/index.ts'

const WASM = new URL('../../../client-wasm/dist/seal.wasm', import.meta.url)

function attempt<T>(work: () => T) {
  try {
    return work()
  } catch {
    return undefined
  }
}

/** Every node in a token, and the one that it yields for `epoch`. */
function nodesOf(token: string, epoch: number) {
  const grant = decodeGrant(token)
  const held = [...nodeEpochs(grant.firstEpoch), epoch].map((at) => nodeAt(grant, at))
  return held.filter((node) => node !== undefined)
}

/** A client without the SDK's manners: it keeps every raw reply, and tries its keys on all. */
export async function eavesdropper(url: string, table: string, preset: PresetName) {
  const cryptography = await loadCryptography(await WebAssembly.compile(await readFile(WASM)))
  const session = cryptography.openSession(preset)
  const { keyId } = await (await post(`${url}/v1/keys/${preset}`, session.evaluationKeys())).json()
  const manifest = async () =>
    parseManifest(await (await fetch(`${url}/v1/tables/${table}`)).json())

  async function ask(locator: Uint8Array, part = 'rows') {
    const current = await manifest()
    const queries = session.encryptQueries(current.parts[part], [locator])
    const request = encodeLookupRequest({ manifestId: manifestIds(current)(part), keyId, queries })
    async function send() {
      const response = await post(`${url}/v1/tables/${table}/lookup?part=${part}`, request)
      if (!response.ok) throw new Error(await response.text())
      return new Uint8Array(await response.arrayBuffer())
    }
    const reply = await send()
    const find = (wanted: Uint8Array) =>
      session.decryptReplies(current.parts[part], [wanted], queries, reply)[0]
    return { manifest: current, sealed: find(locator), find, reply, send }
  }

  /** Records a reply that holds the row for certain, since an accomplice's grant aims the query. */
  async function record(text: string, accomplice: string) {
    const key = Buffer.from(text)
    const { epoch } = (await manifest()).access
    const locator = engineKey(key, epochRowKey(nodesOf(accomplice, epoch).at(-1), epoch, key))
    const { manifest: seen, sealed, find, reply, send } = await ask(locator)
    return {
      layout: seen.parts.rows,
      locator,
      sealed,
      /** Whether the same request, sent again, gets the very same bytes. */
      repeats: async () => Buffer.from(reply).equals(await send()),
      /** How many bytes into its bucket the row lies, in a grid one polynomial deep. */
      offset() {
        const { plainBits, split } = seen.parts.rows.grids[0]
        const range = 2 ** plainBits
        const round = (x: number) => Math.round((x * range) / PRESETS.bucket.plainModulus) % range
        const lanesOf = (plain: Float64Array) =>
          Array.from({ length: split }, (_, lane) => plain.filter((_, at) => at % split === lane))
        const offsets = decryptedDuring('decryptCoefficients', () => find(locator))
          .flatMap(lanesOf)
          .map((plain) => Buffer.from(pack(plain.map(round), plainBits)))
          .map((bucket) => bucket.indexOf(hashKey(seen.parts.rows.salt, locator).tag))
        return Math.max(...offsets)
      },
      /** What any key from these tokens finds or opens in the reply. */
      yields(tokens: string[]) {
        const rowKeys = tokens
          .flatMap((token) => nodesOf(token, epoch))
          .map((node) => epochRowKey(node, epoch, key))
        const opened = rowKeys.map((rowKey) => attempt(() => unpad(unseal(rowKey, sealed))))
        // Each try decrypts the reply again, so only the likeliest keys are used to search it.
        const likeliest = [key, ...[rowKeys[0], rowKeys.at(-1)].map((each) => engineKey(key, each))]
        return {
          found: likeliest.some((each) => attempt(() => find(each)) !== undefined),
          value: opened.flatMap((value) => (value ? `${Buffer.from(value)}` : []))[0],
        }
      },
    }
  }

  return { ask, record, close: () => session.close() }
}
