// A server that makes up replies, to learn the client's secret key from what the app does next.
import { readFileSync } from 'node:fs'
import { bitLength, FORMAT, hashKey, LOOKUP_HEADER_BYTES, PRESETS, viewOf } from '@blindkv/shared'
import { concatBytes, hexToBytes, utf8ToBytes } from '@noble/hashes/utils.js'
import { describe, expect, test } from 'vitest'
import { checksumOf, padTo } from '../../src/crypto/checks.ts'
import { addPolynomial } from '../../src/crypto/ntt.ts'
import { pack, unpack } from '../../src/crypto/packing.ts'
import { loadSeal, SealContext } from '../../src/crypto/seal.ts'
import { coded, useServer, watchedClient } from './harness.ts'

const server = useServer()
const SALT = '0'.repeat(32)
const { tag } = hashKey(SALT, utf8ToBytes('apple'))

/** A client that is told `layout`, and whose next lookups get the ciphertexts given to `answer`. */
async function victim(layout, options = {}, manifest = {}) {
  const keyStore = options.keyStore ?? new Map()
  const watched = await watchedClient(server.url, { ...options, keyStore })
  watched.tamper('manifest', async (pass) =>
    Response.json({
      ...(await (await pass()).json()),
      ...manifest,
      parts: { rows: { salt: SALT, shards: 1, ...layout } },
    }),
  )
  if (layout.preset === 'equality-simd') {
    watched.tamper('keys', () => Response.json({ keyId: '0'.repeat(64) }))
  }
  await watched.fruit.prepare()
  watched.traffic()
  const record = () => JSON.parse([...keyStore.values()][0])
  const codes = unpack(hexToBytes(record().secret).subarray(FORMAT.checksumBytes), 2)
  const answer = (ciphertexts: Uint8Array, before = async () => {}) =>
    watched.tamper('lookup', async (_, { body }) => {
      await before()
      const seed = body.subarray(LOOKUP_HEADER_BYTES).subarray(0, FORMAT.seedBytes)
      return new Response(concatBytes(ciphertexts, checksumOf(seed, ciphertexts)))
    })
  const reaction = () =>
    watched.fruit.get('apple').then(
      () => 'none',
      ({ code, message }) => `${code}: ${message}`,
    )
  return { ...watched, keyStore, record, secret: codes.map((code) => code - 1), answer, reaction }
}

describe('the bucket engine', () => {
  const { degree } = PRESETS.bucket
  const layoutOf = (depth: number) => ({
    engine: 'bucket',
    preset: 'bucket',
    grids: [{ longestValue: 8000, rows: 1, columns: 1, depth, plainBits: 8 }],
  })

  /** Bucket `number` with a right checksum. At 8 bits, each byte is a coefficient. */
  function bucketOf(number: number, depth = 1, entries = new Uint8Array()) {
    const nonce = new Uint8Array(FORMAT.bucket.nonceBytes)
    const contents = padTo(concatBytes(nonce, entries), depth * degree - FORMAT.checksumBytes)
    const place = new Uint8Array(12).with(8, number)
    return concatBytes(checksumOf(contents, hexToBytes(SALT), place), contents)
  }

  /** Decrypts to `bytes + weight * secret`, and a little under half a step more at `edge`. */
  function layer(bytes: Uint8Array, weight = 0, edge = -1) {
    const c0 = Float64Array.from(bytes, (byte, at) => 16 * byte + (at === edge ? 7 : 0))
    return concatBytes(pack(c0, 12), pack(new Float64Array(degree).with(0, 1024 * weight), 18))
  }

  /** Two empty buckets, unless this coefficient of the secret is 1. */
  const probe = (at: number) => concatBytes(layer(bucketOf(0), 1 / 8, at), layer(bucketOf(1)))
  const HONEST = probe(-1)
  const WRONG = 'BAD_REPLY: the reply is damaged: it decrypts wrongly'
  const SPENT = /^BAD_REPLY: .*16 replies.*until the keys rotate/

  test('reactions show the secret until the 16th bad one, and then nothing', async () => {
    const options = { keyStore: new Map(), rotation: { lookups: 151 } }
    const { secret, answer, reaction, requests } = await victim(layoutOf(1), options)
    const reactions: string[] = []
    for (let at = 0; at < 150; at++) {
      answer(probe(at))
      reactions.push(await reaction())
    }
    const shown = [...secret.keys()].filter((at) => secret[at] === 1)[15] + 1
    expect(reactions).toEqual([
      ...Array.from(secret.subarray(0, shown), (value) => (value === 1 ? WRONG : 'none')),
      ...Array(150 - shown).fill(expect.stringMatching(SPENT)),
    ])
    const seen = requests.map(({ kind, body }) => `${kind} ${body.length} ${body.slice(0, 48)}`)
    expect(seen).toEqual(Array(150).fill(seen[0]))

    const { fruit, traffic } = await watchedClient(server.url, options)
    await expect(fruit.get('apple')).rejects.toMatchObject(coded('BAD_REPLY'))
    expect(traffic()).toEqual(['manifest', 'lookup'])
    expect(await fruit.getText('apple')).toBe('red')
    expect(traffic()).toEqual(['keys', 'lookup'])
  })

  test('replies in flight together, to clients that share a store, share the limit', async () => {
    const keyStore = new Map()
    const tabs = [await victim(layoutOf(1), { keyStore }), await victim(layoutOf(1), { keyStore })]
    const reactions = await Promise.all(
      Array.from({ length: 40 }, (_, call) => {
        const { answer, reaction, secret } = tabs[call % 2]
        answer(probe(secret.indexOf(1)))
        return reaction()
      }),
    )
    expect(reactions.filter((reaction) => reaction === WRONG)).toHaveLength(16)
    expect(reactions.filter((reaction) => SPENT.test(reaction))).toHaveLength(24)
  })

  test('the limit holds for replies that come after their keys have left the store', async () => {
    const { keyStore, secret, answer, reaction, requests } = await victim(layoutOf(1))
    const afterAllAreSent = async () => {
      await expect.poll(() => requests.length, { timeout: 60_000 }).toBe(20)
      keyStore.clear()
    }
    const calls = Array.from({ length: 20 }, () => {
      answer(probe(secret.indexOf(1)), afterAllAreSent)
      return reaction()
    })
    expect((await Promise.all(calls)).filter((each) => each === WRONG)).toHaveLength(16)
  })

  test('the store is written as often for a good reply as for a bad one', async () => {
    const { keyStore, secret, answer, reaction } = await victim(layoutOf(1))
    const set = keyStore.set.bind(keyStore)
    const outcomes = []
    for (const reply of [HONEST, probe(secret.indexOf(1))]) {
      let writes = 0
      keyStore.set = (name, value) => {
        writes++
        return set(name, value)
      }
      answer(reply)
      outcomes.push([await reaction(), writes])
    }
    expect(outcomes).toEqual([
      ['none', 2],
      [WRONG, 2],
    ])
  })

  test.each([
    ['good', 'none'],
    ['bad', WRONG],
  ])('a %s reply reaches the app only once the count is stored', async (quality, outcome) => {
    const { keyStore, secret, answer, reaction } = await victim(layoutOf(1))
    const events: string[] = []
    const set = keyStore.set.bind(keyStore)
    keyStore.set = async (name, value) => {
      await new Promise((resolve) => setTimeout(resolve, 50))
      set(name, value)
      events.push('stored')
    }
    answer(quality === 'good' ? HONEST : probe(secret.indexOf(1)))
    events.push(await reaction())
    expect(events).toEqual(['stored', 'stored', outcome])
  })

  test('damage in transit and denied grants are not counted', async () => {
    const access = { mode: 'grants', epoch: 1 }
    const { tamper, answer, reaction, record } = await victim(layoutOf(1), {}, { access })
    tamper('lookup', () => new Response(new Uint8Array(HONEST.length + FORMAT.checksumBytes)))
    expect(await reaction()).toMatch(/^BAD_REPLY: .*checksum/)
    answer(HONEST)
    expect(await reaction()).toMatch(/^ACCESS_DENIED/)
    expect(record().badReplies).toBe(0)
  })

  test('coefficients of the secret do not pass for a value', async () => {
    const { fruit, answer } = await victim(layoutOf(2))
    // The varint says 8,000 bytes, which reach far into the second layer.
    const [full, empty] = [bucketOf(0, 2, Uint8Array.of(...tag, 0x81, 0xfa, 0x01)), bucketOf(1, 2)]
    const layers = (bucket: Uint8Array, weight: number) =>
      concatBytes(layer(bucket.subarray(0, degree)), layer(bucket.subarray(degree), weight))
    answer(concatBytes(layers(full, 0), layers(empty, 0)))
    expect(await fruit.get('apple')).toHaveLength(8000)
    answer(concatBytes(layers(full, 1), layers(empty, 0)))
    await expect(fruit.get('apple')).rejects.toMatchObject(coded('BAD_REPLY'))
  })
})

test('slots of the secret pass for neither an equality value nor an absent key', async () => {
  const preset = PRESETS['equality-simd']
  const { degree, plainModulus, primes } = preset
  const wasm = await WebAssembly.compile(
    readFileSync(new URL('../../dist/seal.wasm', import.meta.url)),
  )
  const seal = new SealContext(await loadSeal(wasm), preset, [primes[0]])
  /** A polynomial of the reply, whose slot w to the left of the marker's holds `word(w)`. */
  function polynomial(word: (index: number) => number) {
    const slots = new Uint32Array(degree).map((_, slot) => word((8000 - slot + degree) % degree))
    const limb = new Float64Array(degree)
    addPolynomial(limb, seal.encodeSlots(slots), primes[0])
    return pack(limb, bitLength(primes[0]))
  }
  const checked = padTo(concatBytes(new Uint8Array(4), tag), 12 + 4000)
  viewOf(checked).setUint32(0, 4000, true)
  const { startMarker, missPattern } = FORMAT.equality
  const words = [startMarker, ...new Uint16Array(concatBytes(checksumOf(checked), checked).buffer)]
  const c0 = polynomial((index) => ((words[index] ?? 0) + missPattern) % plainModulus)
  const withSecretIn = (first: number, end: number) =>
    concatBytes(
      c0,
      polynomial((index) => +(index >= first && index < end)),
    )

  const layout = { engine: 'equality', preset: 'equality-simd', planes: 1, columns: 1 }
  const { fruit, answer, record } = await victim(layout)
  answer(withSecretIn(0, 0))
  expect(await fruit.get('apple')).toHaveLength(4000)
  // The whole value, and then the tag.
  for (const reply of [withSecretIn(15, 2015), withSecretIn(11, 15)]) {
    answer(reply)
    await expect(fruit.get('apple')).rejects.toMatchObject(coded('BAD_REPLY'))
  }
  expect(record().badReplies).toBe(2)
})

test('keys in the format of the first release are replaced', async () => {
  const keyStore = new Map()
  const { fruit, traffic } = await watchedClient(server.url, { keyStore })
  await fruit.prepare()
  traffic()
  const [[name, text]] = keyStore
  const { secret, keyId, createdAt, lookups } = JSON.parse(text)
  keyStore.set(name, JSON.stringify({ format: 1, secret, keyId, createdAt, lookups }))
  expect(await fruit.getText('apple')).toBe('red')
  expect(traffic()).toEqual(['keys', 'lookup'])
  expect(keyStore.get(name)).not.toContain(secret)
})
