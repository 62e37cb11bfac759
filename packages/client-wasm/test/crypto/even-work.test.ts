// The next request waits for the last reply to be read. V8's coverage counters count that work.
import { Session } from 'node:inspector/promises'
import { setFlagsFromString } from 'node:v8'
import { encodeGrant, FORMAT, NODE_BYTES, nodeEpochs } from '@blindkv/shared'
import { afterAll, expect, onTestFinished, test } from 'vitest'

const inspector = new Session()
inspector.connect()
await inspector.post('Profiler.enable')
const startCounting = () =>
  inspector.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true })
await startCounting()
afterAll(() => inspector.disconnect())

// Only code that is compiled from here on counts its blocks.
const { gcm } = await import('@noble/ciphers/aes.js')
const { directClient, SALT, text } = await import('../../../server/test/engines/direct.ts')
const { ACCESS_OPERATIONS } = await import('../../src/access/operations.ts')
const { checksumOf, padTo } = await import('../../src/crypto/checks.ts')
const { engineOf } = await import('../../src/engines/index.ts')
const { read } = await import('../../src/worker/reading.ts')

/** Runs each case, and expects the numbers of blocks that they ran to lie within this share. */
async function runEvenly<Result>(cases: (() => Result)[], share: number) {
  // Optimised functions do not count their calls, and starting again throws those away.
  setFlagsFromString('--no-opt')
  setFlagsFromString('--no-maglev')
  onTestFinished(() => setFlagsFromString('--opt'))
  await startCounting()
  const results: Result[] = []
  const counts: number[] = []
  for (const work of cases) {
    await inspector.post('Profiler.takePreciseCoverage')
    results.push(work())
    const { result } = await inspector.post('Profiler.takePreciseCoverage')
    const scripts = result.filter(({ url }) => /client-wasm\/src|@noble/.test(url))
    const blocks = scripts.flatMap(({ functions }) => functions.flatMap(({ ranges }) => ranges))
    counts.push(blocks.reduce((sum, { count }) => sum + count, 0))
  }
  expect(Math.max(...counts) / Math.min(...counts), `${counts}`).toBeLessThan(1 + share)
  return results
}

const outcomeOf = ({ isBad, values }) => (isBad ? 'bad' : values[0]?.length)
const row = (key: string, length: number) => ({ key: text(key), value: new Uint8Array(length) })

test.each([
  {
    engine: 'bucket',
    preset: 'bucket',
    grids: [{ longestValue: 40_000, rows: 1, columns: 1, depth: 8, plainBits: 12 }],
  },
  { engine: 'equality', preset: 'equality-simd', planes: 2, columns: 21 },
] as const)('$engine: a hit, a miss and a bad reply take the same work', async (shape) => {
  const layout = { ...shape, salt: SALT, shards: 1 }
  const { session, build } = directClient(layout.preset)
  const key = text('wanted')
  const query = session.encryptQueries(layout, [key])
  const crowd = Array.from({ length: 9000 }, (_, number) => row(`${number}`, 0))
  const replies = [[], crowd, [row('wanted', 1)], [row('wanted', 40_000)]].map((rows) =>
    build(layout, rows).reply(query),
  )
  const spoiled = replies[3].slice().fill(0, 100, 200)
  const body = spoiled.subarray(0, -FORMAT.checksumBytes)
  spoiled.set(checksumOf(query.subarray(0, FORMAT.seedBytes), body), body.length)
  const cases = [...replies, spoiled].map((reply) => () => {
    const decrypt = () => session.decryptReplies(layout, [key], query, reply)
    return outcomeOf(read(decrypt, 1, engineOf(layout).longestRow(layout)))
  })
  expect(await runEvenly(cases, 0.001)).toEqual([undefined, undefined, 1, 40_000, 'bad'])
})

test('a sealed row takes the same work whether long, short, missing or forged', async () => {
  const LONGEST = 2 ** 20
  const [rowKey, nonce] = [new Uint8Array(32).fill(3), new Uint8Array(12)]
  const sealed = (length: number, width: number) => {
    const padded = padTo(new Uint8Array(length + 1).fill(1), width)
    return Buffer.concat([nonce, gcm(rowKey.subarray(16), nonce).encrypt(padded)])
  }
  const long = sealed(1_000_000, 1_040_000)
  const rows = [long, sealed(1, 1_040_000), sealed(1, 16), undefined, long.with(50, long[50] ^ 1)]
  const seals = { rowKeys: [rowKey], isPadded: true }
  const cases = rows.map((found) => () => outcomeOf(read(() => [found], 1, LONGEST, seals)))
  expect(await runEvenly(cases, 0.01)).toEqual([1_000_000, 1, 1, undefined, 'bad'])
})

test('a grant takes the same work before its first epoch as after it', async () => {
  const nodes = new Uint8Array(nodeEpochs(1000).length * NODE_BYTES)
  const grant = encodeGrant({ firstEpoch: 1000, nodes })
  const cases = [1, 999, 1000, 2 ** 31 + 5].map(
    (epoch) => () => ACCESS_OPERATIONS.grantedRowKeys([text('key')], [grant], epoch),
  )
  await runEvenly(cases, 0.01)
})
