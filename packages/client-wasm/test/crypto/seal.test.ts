import { readFileSync } from 'node:fs'
import { PRESETS } from '@blindkv/shared'
import { afterEach, expect, test, vi } from 'vitest'
import { loadSeal, SealContext } from '../../src/crypto/seal.ts'

const built = (name: string) => readFileSync(new URL(`../../dist/${name}`, import.meta.url))
const ours = await WebAssembly.compile(built('seal.wasm'))
const untouched = await WebAssembly.compile(
  readFileSync(new URL(import.meta.resolve('node-seal/seal_throws_wasm_cf_worker.wasm'))),
)

async function contextIn(wasm: WebAssembly.Module) {
  return new SealContext(await loadSeal(wasm), PRESETS.bucket, PRESETS.bucket.primes)
}

/** A secret and an encryption under it, made while the platform's source gives only this byte. */
async function sampleWith(wasm: WebAssembly.Module, byte: number) {
  const context = await contextIn(wasm)
  vi.spyOn(crypto, 'getRandomValues').mockImplementation((bytes) => bytes.fill(byte))
  const secret = context.sampleSecret()
  return { secret, zero: context.encryptor(secret).zero() }
}

afterEach(() => vi.restoreAllMocks())

test("secrets and seeds come from the platform's secure source, and from nothing else", async () => {
  const first = await sampleWith(ours, 1)
  expect(await sampleWith(ours, 1)).toEqual(first)
  const other = await sampleWith(ours, 2)
  expect(other.secret).not.toEqual(first.secret)
  expect(other.zero.seed).not.toEqual(first.zero.seed)
})

test('no secret is made if that source fails', async () => {
  const context = await contextIn(ours)
  vi.spyOn(crypto, 'getRandomValues').mockImplementation(() => {
    throw new Error('no entropy')
  })
  expect(() => context.sampleSecret()).toThrow('no entropy')
})

test('the division is an added import, and changes no result', async () => {
  const { imports } = WebAssembly.Module
  expect(imports(ours)).toHaveLength(imports(untouched).length + 1)
  expect(await sampleWith(ours, 1)).toEqual(await sampleWith(untouched, 1))
})

test('a module that does not start is a failure, not a wait', async () => {
  const notSeal = await WebAssembly.compile(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0))
  await expect(loadSeal(notSeal)).rejects.toThrow(TypeError)
})

test("the browser's worker has no import or file for an app's bundler to follow", () => {
  expect(`${built('worker.js')}`).not.toMatch(/\bimport\b\s*[.("{*]|\brequire\(/)
})
