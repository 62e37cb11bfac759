// One circuit on two arithmetics: both must give the stored value, so both give the same.
import { evaluationKeyBytes } from '@blindkv/shared'
import { beforeAll, describe, expect, test } from 'vitest'
import { directClient, type Rows, text } from './direct.ts'

const SLOTS = 32768

const pattern = (length: number) => Uint8Array.from({ length }, (_, at) => (at * 151 + 7) % 256)

describe.each(['equality-simd', 'equality-seal'] as const)('%s', (preset) => {
  let client: ReturnType<typeof directClient>
  beforeAll(() => {
    client = directClient(preset)
  })

  function expectRows(table: ReturnType<typeof client.build>, rows: Rows) {
    expect(table?.get(rows.map(({ key }) => key))).toEqual(rows.map(({ value }) => value))
  }

  test('tells empty and all-zero values from a miss, and returns the longest value', () => {
    const rows = [
      { key: text(''), value: new Uint8Array(0) },
      { key: text('zeros'), value: new Uint8Array(101) },
      { key: text('最長'), value: pattern(65536) },
    ]
    const table = client.table(rows)
    expectRows(table, [...rows, { key: text('absent') }])
    table.release()
  })

  test('adds partitions, with one row more than the first can hold', () => {
    const rows = Array.from({ length: SLOTS + 1 }, (_, row) => ({
      key: text(`row ${row}`),
      value: Uint8Array.of(0, row >> 8, row),
    }))
    const table = client.build({ ...client.plan(rows), columns: 9 } as never, rows)
    expectRows(table, rows.slice(-1))
    table?.release()
  })

  test('adds shards, of which one is empty, and sees a write', () => {
    const table = client.table([{ key: text('only'), value: pattern(255) }], 2)
    const written = { key: text('only'), value: new Uint8Array(255).fill(255) }
    expect(table.write([written])).toBe(true)
    expectRows(table, [written])
    table.release()
  })

  test('refuses residues out of range before they reach the arithmetic', () => {
    const table = client.table([])
    const key = text('absent')
    const query = client.session.encryptQueries(table.layout, [key])
    expect(() => table.reply(query.fill(255, -8))).toThrow(/^BAD_QUERY/)
    const upload = new Uint8Array(evaluationKeyBytes(preset)).fill(255, -8)
    expect(() => client.addon.loadKeys(preset, upload)).toThrow(/^BAD_EVALUATION_KEYS/)
    expectRows(table, [{ key }])
    table.release()
  })
})
