// The client's cryptography joined straight to the addon, with no server in between.
import { readFileSync } from 'node:fs'
import type { Layout, PresetName } from '@blindkv/shared'
import { Secret } from '../../../client-wasm/src/crypto/secret.ts'
import { loadCryptography } from '../../../client-wasm/src/engines/session.ts'
import { loadAddon } from '../../src/addon/load.ts'
import { encodeRows } from '../../src/rows/chunk.ts'

export type Rows = { key: Uint8Array; value?: Uint8Array }[]

const ROWS_PER_CHUNK = 4096
export const SALT = '000102030405060708090a0b0c0d0e0f'
export const SEED = new Uint8Array(32)
export const text = (string: string) => new TextEncoder().encode(string)

const wasm = new URL('../../../client-wasm/dist/seal.wasm', import.meta.url)
export const cryptography = await loadCryptography(await WebAssembly.compile(readFileSync(wasm)))

/** What the secret key decrypts while `work` runs, before the client makes sense of it. */
export function decryptedDuring(method: 'decryptSlots' | 'decryptCoefficients', work: () => void) {
  const original = Secret.prototype[method]
  const plaintexts: Float64Array[] = []
  Secret.prototype[method] = function (parts) {
    const plaintext = original.call(this, parts)
    plaintexts.push(plaintext.slice())
    return plaintext
  }
  try {
    work()
  } finally {
    Secret.prototype[method] = original
  }
  return plaintexts
}

export function directClient(preset: PresetName) {
  const addon = loadAddon(preset)
  const session = cryptography.openSession(preset)
  const upload = session.evaluationKeys()
  const keys = addon.loadKeys(preset, upload)
  const ticket = addon.openTicket()

  function plan(rows: Rows, { shards = 1, attempt = 0, salt = SALT } = {}): Layout {
    const counts = new Map<number, number>()
    for (const { value = [] } of rows) counts.set(value.length, (counts.get(value.length) ?? 0) + 1)
    return JSON.parse(
      addon.planLayout({ preset, salt, shards, attempt, lengths: [...counts] }).layout,
    )
  }

  /** Undefined if the rows do not fit. */
  function build(layout: Layout, rows: Rows) {
    const json = JSON.stringify(layout)
    const shards = Array.from({ length: layout.shards }, (_, shard) =>
      addon.beginTable(json, shard, SEED),
    )
    const release = () => shards.map((shard) => addon.release(shard))
    for (let start = 0; start < rows.length; start += ROWS_PER_CHUNK) {
      const chunk = encodeRows(rows.slice(start, start + ROWS_PER_CHUNK))
      for (const shard of shards) addon.addRows(shard, chunk)
    }
    if (!shards.every((shard) => addon.finishTable(shard, 1))) return void release()
    const parts = (queries: Uint8Array, client = { keys, ticket }) =>
      shards.map((shard) => {
        const [outcome] = addon.answer(shard, [{ ...client, queries }]).outcomes
        if (!outcome.replies) throw new Error(outcome.error)
        return outcome.replies
      })
    const reply = (queries: Uint8Array, client = { keys, ticket }) => {
      const all = parts(queries, client)
      return shards.length === 1 ? all[0] : addon.combine(json, queries, all)
    }
    return {
      layout,
      shards,
      parts,
      reply,
      release,
      write: (writes: Rows) =>
        shards.every((shard) => addon.writeRows(shard, encodeRows(writes), 2)),
      get(wanted: Uint8Array[], client = { session, keys, ticket }) {
        const queries = client.session.encryptQueries(layout, wanted)
        return client.session.decryptReplies(layout, wanted, queries, reply(queries, client))
      },
    }
  }

  function table(rows: Rows, shards = 1) {
    for (let attempt = 0; attempt < 8; attempt++) {
      const built = build(plan(rows, { shards, attempt }), rows)
      if (built) return { ...built, attempt }
    }
    throw new Error('the rows fit no layout')
  }

  return { addon, session, upload, keys, ticket, plan, build, table }
}
