import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { type BucketLayout, FORMAT, gridShape, PRESETS, seededBytes } from '@blindkv/shared'
import { bytesToHex, concatBytes, utf8ToBytes } from '@noble/hashes/utils.js'
import { expect, test } from 'vitest'
import { unpack } from '../../src/crypto/packing.ts'
import { loadCryptography } from '../../src/engines/session.ts'

const { resolve } = createRequire(import.meta.url)
const load = async (path: string) =>
  loadCryptography(await WebAssembly.compile(readFileSync(resolve(path))))
// As two visits to a page, each with its own instance of SEAL: ours, and node-seal's untouched.
const first = await load('../../dist/seal.wasm')
const second = await load('node-seal/seal_throws_wasm_cf_worker.wasm')

const { degree, primes, specialPrimes } = PRESETS.bucket
const KEY = utf8ToBytes('key')
const LAYOUT: BucketLayout = {
  engine: 'bucket',
  preset: 'bucket',
  salt: '0'.repeat(32),
  shards: 1,
  grids: [{ longestValue: 100, rows: 300, columns: 4, depth: 1, plainBits: 12 }],
}

function seedsOf(ciphertexts: Uint8Array, length: number): string[] {
  return Array.from({ length: ciphertexts.length / length }, (_, index) =>
    bytesToHex(ciphertexts.subarray(index * length).subarray(0, FORMAT.seedBytes)),
  )
}

test('every visit samples its own ternary secret', () => {
  const secrets = [first, first, second].map((seal) => seal.openSession('bucket').exportSecret())
  expect(new Set(secrets.map(bytesToHex)).size).toBe(3)
  for (const secret of secrets) {
    const codes = unpack(secret.subarray(FORMAT.checksumBytes), 2)
    const shares = [0, 1, 2, 3].map((code) => codes.filter((x) => x === code).length / degree)
    expect(shares).toEqual([...Array(3).fill(expect.closeTo(1 / 3, 1)), 0])
  }
})

test('no two ciphertexts under one secret share a seed, even across visits', () => {
  const session = first.openSession('bucket')
  const restored = [first, second].map((seal) => seal.openSession('bucket', session.exportSecret()))
  const seeds = [session, ...restored].flatMap((session) => {
    const queries = [true, true, false].map((isPrepared) => {
      if (isPrepared) session.prepare()
      return session.encryptQueries(LAYOUT, [KEY, KEY])
    })
    session.prepare()
    const keys = seedsOf(
      session.evaluationKeys(),
      seededBytes(degree, [...primes, ...specialPrimes]),
    )
    const { tree } = gridShape(LAYOUT.grids[0], LAYOUT.shards)
    return [...keys, ...seedsOf(concatBytes(...queries), seededBytes(tree, primes))]
  })
  expect(seeds).toHaveLength(3 * (PRESETS.bucket.keys.length + 12))
  expect(new Set(seeds).size).toBe(seeds.length)
})

test('restores the secret that it exported, and refuses a damaged one', () => {
  const secret = first.openSession('bucket').exportSecret()
  expect(second.openSession('bucket', secret).exportSecret()).toEqual(secret)
  const flipped = secret.map((byte, at) => (at === 500 ? byte ^ 1 : byte))
  for (const damaged of [flipped, secret.subarray(0, -4), secret.map(() => 0), new Uint8Array(0)]) {
    expect(() => second.openSession('bucket', damaged)).toThrow('secret key is damaged')
  }
})
