import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { deserialize, serialize } from 'node:v8'
import { FORMAT, queryBytes, replyBytes, shardOf } from '@blindkv/shared'
import { concatBytes } from '@noble/hashes/utils.js'
import * as fc from 'fast-check'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { checksumOf } from '../../../client-wasm/src/crypto/checks.ts'
import { encodeRows } from '../../src/rows/chunk.ts'
import { cryptography, directClient, type Rows, text } from './direct.ts'

const ROWS = Array.from({ length: 2000 }, (_, row) => ({
  key: text(`key ${row}`),
  value: text(`value ${row}`.padEnd(100, '.')),
}))
const [STORED, OTHER] = ROWS
const ABSENT = text('absent')
const BAD_REPLY = expect.objectContaining({ code: 'BAD_REPLY' })

describe.each([
  { preset: 'bucket', lengths: [0, 1, 31, 32, 255, 3000, 9000, 70_000], runs: 12, probes: 8 },
  { preset: 'equality-simd', lengths: [0, 1, 31, 255, 3000, 40_000], runs: 3, probes: 2 },
] as const)('$preset', ({ preset, lengths, runs, probes }) => {
  const client = directClient(preset)
  const { addon, session, ticket } = client
  const table = client.table(ROWS)
  const { layout } = table
  const exchanges = [STORED.key, ABSENT].map((key) => {
    const query = session.encryptQueries(layout, [key])
    const read = (reply: Uint8Array) => session.decryptReplies(layout, [key], query, reply)[0]
    // What a faulty server would send: any ciphertexts, under a correct checksum.
    const framed = (body: Uint8Array) =>
      concatBytes(body, checksumOf(query.subarray(0, FORMAT.seedBytes), body))
    const reply = table.reply(query)
    return { key, query, reply, body: reply.slice(0, -FORMAT.checksumBytes), read, framed }
  })
  const [hit, miss] = exchanges

  test('sends the sizes that the shared package states', () => {
    for (const { query, reply } of exchanges) {
      expect([query.length, reply.length]).toEqual([queryBytes(layout), replyBytes(layout)])
    }
    expect(hit.read(hit.framed(hit.body))).toEqual(STORED.value)
    expect(miss.read(miss.framed(miss.body))).toBeUndefined()
  })

  test("refuses another query's reply", () => {
    expect(() => hit.read(miss.reply)).toThrow(BAD_REPLY)
    expect(() => miss.read(hit.reply)).toThrow(BAD_REPLY)
  })

  test.each([0, 0xff])('refuses ciphertexts that are all %i under a correct checksum', (byte) => {
    for (const { body, read, framed } of exchanges) {
      expect(() => read(framed(body.slice().fill(byte)))).toThrow(BAD_REPLY)
    }
  })

  test('refuses damaged ciphertexts under a correct checksum', async () => {
    const damage = fc.tuple(fc.constantFrom(...exchanges), fc.nat(hit.body.length - 8))
    const refuses = ([{ body, read, framed }, at]) => {
      const damaged = body.slice()
      // Two whole coefficients at least, since the lowest bits of one are only noise.
      for (let offset = at; offset < at + 8; offset++) damaged[offset] ^= 0xa5
      expect(() => read(framed(damaged))).toThrow(BAD_REPLY)
    }
    await fc.assert(fc.property(damage, refuses), { seed: 1, numRuns: 20 })
  })

  test('refuses the reply to a query that was damaged on its way', () => {
    const damaged = hit.query.slice()
    damaged[FORMAT.seedBytes] ^= 1
    expect(() => hit.read(table.reply(damaged))).toThrow(BAD_REPLY)
  })

  test("refuses a reply made with another client's keys", () => {
    const stranger = { ...client, session: cryptography.openSession(preset) }
    onTestFinished(() => stranger.session.close())
    expect(() => table.get([STORED.key], stranger)).toThrow(BAD_REPLY)
    expect(() => table.get([ABSENT], stranger)).toThrow(BAD_REPLY)
  })

  test('works with a restored secret and the keys of its first session', () => {
    const restored = {
      ...client,
      session: cryptography.openSession(preset, session.exportSecret()),
    }
    onTestFinished(() => restored.session.close())
    expect(table.get([STORED.key], restored)).toEqual([STORED.value])
    expect(restored.session.decryptReplies(layout, [hit.key], hit.query, hit.reply)).toEqual([
      STORED.value,
    ])
  })

  test('fails a bad lookup alone, among others in the same call', () => {
    const abandoned = addon.openTicket()
    addon.release(abandoned)
    const good = { keys: client.keys, queries: hit.query, ticket }
    const { outcomes } = addon.answer(table.shards[0], [
      { ...good, queries: hit.query.slice().fill(0xff) },
      { ...good, queries: hit.query.subarray(1) },
      { ...good, keys: abandoned },
      { ...good, ticket: abandoned },
      good,
    ])
    const codes = ['BAD_QUERY', 'BAD_QUERY', 'UNKNOWN_EVALUATION_KEYS', 'ABORTED', undefined]
    expect(outcomes.map(({ error }) => error?.split(':')[0])).toEqual(codes)
    expect(hit.read(outcomes[4].replies)).toEqual(STORED.value)
  })

  test("needs every shard's part, whole", () => {
    const sharded = client.table(ROWS, 2)
    onTestFinished(() => void sharded.release())
    const query = session.encryptQueries(sharded.layout, [STORED.key])
    const parts = sharded.parts(query)
    const read = (parts: Uint8Array[]) => {
      const reply = addon.combine(JSON.stringify(sharded.layout), query, parts)
      return session.decryptReplies(sharded.layout, [STORED.key], query, reply)
    }
    const own = parts[shardOf(STORED.key, 2)]
    const other = parts[1 - shardOf(STORED.key, 2)]
    expect(read(parts)).toEqual([STORED.value])
    const faults = [[], [other], [other, own.subarray(1)], [other, own, other]]
    for (const faulty of faults) expect(() => read(faulty)).toThrow(/missing or damaged/)
  })

  test('changes nothing when it refuses a write', () => {
    const first: Rows = [{ key: STORED.key }, { key: ABSENT, value: text('new') }]
    const tooLong = [{ key: OTHER.key, value: new Uint8Array(100_000) }]
    const value = new Uint8Array(100)
    const tooMany = Array.from({ length: 40_000 }, (_, row) => ({ key: text(`${row}`), value }))
    expect(table.write([...first, ...tooLong])).toBe(false)
    expect(table.write([...first, ...tooMany])).toBe(false)
    expect(table.get([STORED.key, OTHER.key, ABSENT])).toEqual([
      STORED.value,
      OTHER.value,
      undefined,
    ])
    expect(addon.answer(table.shards[0], []).version).toBe(1)
  })

  test('answers with every kernel that this CPU has', () => {
    vi.stubEnv('BLINDKV_KERNEL', 'none')
    let kernels: string[] = []
    try {
      addon.kernelName()
    } catch ({ message }) {
      kernels = message.split('this CPU has ')[1].split(', ')
    }
    vi.unstubAllEnvs()
    expect(kernels).toContain('portable')

    const folder = mkdtempSync(join(tmpdir(), 'blindkv-'))
    onTestFinished(() => rmSync(folder, { recursive: true }))
    // The first grid takes no row, but its buckets must decrypt.
    const bytes = { longestValue: 0, rows: 9, columns: 1, depth: 1, plainBits: 8, scan: 'bytes' }
    const both = preset === 'bucket' ? { ...layout, grids: [bytes, ...layout.grids] } : layout
    const queries = session.encryptQueries(both, [STORED.key])
    const job = { layout: both, rows: encodeRows(ROWS), upload: client.upload, queries }
    writeFileSync(join(folder, 'job'), serialize(job))
    for (const kernel of kernels) {
      const script = join(import.meta.dirname, 'answer-with-kernel.ts')
      const output = execFileSync(process.execPath, [script, join(folder, 'job')], {
        env: { ...process.env, BLINDKV_KERNEL: kernel },
      })
      const answer = deserialize(output)
      const [value] = session.decryptReplies(both, [STORED.key], queries, answer.replies)
      expect([answer.kernel, value]).toEqual([kernel, STORED.value])
    }
  })

  test('agrees with a Map through puts and deletes', async () => {
    const value = fc
      .tuple(fc.constantFrom(...lengths), fc.nat(255))
      .map(([length, first]) => new Uint8Array(length).map((_, at) => first + at))
    const write = fc.tuple(fc.nat(30), fc.option(value, { nil: undefined, freq: 3 }))
    const batches = fc.array(fc.array(write, { minLength: 4, maxLength: 20 }), {
      minLength: 2,
      maxLength: 3,
    })
    const agrees = (shards: number, batches: [number, Uint8Array | undefined][][]) => {
      const model = new Map<number, Uint8Array | undefined>(
        ROWS.slice(10, 400).map(({ value }, row) => [row + 10, value]),
      )
      for (const [index, length] of lengths.entries()) model.set(2 * index, new Uint8Array(length))
      const rowsOf = (entries) => entries.map(([row, value]) => ({ key: ROWS[row].key, value }))
      const rebuild = () => client.table(rowsOf([...model].filter(([, value]) => value)), shards)
      let table = rebuild()
      for (const batch of batches) {
        for (const [row, value] of batch) model.set(row, value)
        if (!table.write(rowsOf(batch))) {
          table.release()
          table = rebuild()
        }
        // The last writes, and a row that they may have pushed aside.
        const rows = [...batch.slice(1 - probes).map(([row]) => row), 31 + batch[0][0]]
        const hex = (value?: Uint8Array) => value && Buffer.from(value).toString('hex')
        const found = table.get(rows.map((row) => ROWS[row].key))
        expect(found.map(hex)).toEqual(rows.map((row) => hex(model.get(row))))
      }
      table.release()
    }
    const property = fc.property(fc.constantFrom(1, 2, 3), batches, agrees)
    await fc.assert(property, { seed: 1, numRuns: runs, endOnFailure: true })
  })
})

test('a grid of one row takes writes, and finds every row in both of its halves', () => {
  const client = directClient('bucket')
  const row = (number: number) => ({
    key: text(`long ${number}`),
    value: new Uint8Array(60_000).fill(number),
  })
  const rows = Array.from({ length: 9 }, (_, number) => row(number))
  const table = client.table(rows, 2)
  onTestFinished(() => void table.release())
  expect(table.layout.grids).toMatchObject([{ rows: 1, columns: expect.toSatisfy((n) => n > 1) }])
  const writes = [{ key: rows[0].key }, { ...row(77), key: rows[1].key }]
  expect(table.write(writes)).toBe(true)
  const expected = [...writes, ...rows.slice(2)]
  const digest = (value?: Uint8Array) => value && [value.length, ...new Set(value)]
  const found = table.get(expected.map(({ key }) => key))
  expect(found.map(digest)).toEqual(expected.map(({ value }) => digest(value)))
})
