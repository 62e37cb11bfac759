// The client's cryptography joined straight to the addon, with no server in between.
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import type { Layout, PresetName } from '@blindkv/shared'
import { loadCryptography } from '../../../client-wasm/src/crypto/index.ts'
import { loadAddon } from '../../src/native/addon.ts'
import { encodeRows } from '../../src/store/row-chunk.ts'

export type Rows = { key: Uint8Array; value?: Uint8Array }[]

export const SALT = '000102030405060708090a0b0c0d0e0f'
export const text = (string: string) => new TextEncoder().encode(string)

const wasm = createRequire(import.meta.url).resolve('node-seal/seal_throws_wasm_cf_worker.wasm')
export const cryptography = await loadCryptography(await WebAssembly.compile(readFileSync(wasm)))

export function directClient(preset: PresetName) {
  const addon = loadAddon(preset)
  const session = cryptography.openSession(preset)
  const keys = addon.loadKeys(preset, session.evaluationKeys())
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
      addon.beginTable(json, shard),
    )
    const release = () => shards.map((shard) => addon.release(shard))
    for (const shard of shards) addon.addRows(shard, encodeRows(rows))
    if (!shards.every((shard) => addon.finishTable(shard, 1))) return void release()
    const parts = (queries: Uint8Array) =>
      shards.map((shard) => {
        const [outcome] = addon.answer(shard, [{ keys, queries, ticket }]).outcomes
        if (!outcome.replies) throw new Error(outcome.error)
        return outcome.replies
      })
    const reply = (queries: Uint8Array) =>
      shards.length === 1 ? parts(queries)[0] : addon.combine(json, queries, parts(queries))
    return {
      layout,
      shards,
      parts,
      reply,
      release,
      write: (writes: Rows) =>
        shards.every((shard) => addon.writeRows(shard, encodeRows(writes), 2)),
      get(wanted: Uint8Array[]) {
        const queries = session.encryptQueries(layout, wanted)
        return session.decryptReplies(layout, wanted, queries, reply(queries))
      },
    }
  }

  function table(rows: Rows, shards = 1) {
    for (let attempt = 0; ; attempt++) {
      const built = build(plan(rows, { shards, attempt }), rows)
      if (built) return { ...built, attempt }
    }
  }

  return { addon, session, keys, ticket, plan, build, table }
}
