import { createHash } from 'node:crypto'
import {
  decodeGrant,
  encodeGrant,
  LAST_EPOCH,
  nodeEpochs,
  PROTOCOL_VERSION,
  parseManifest,
} from '@blindkv/shared'
import { gcm } from '@noble/ciphers/aes.js'
import { bytesToHex, concatBytes, hexToBytes, utf8ToBytes } from '@noble/hashes/utils.js'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import vectors from '../../shared/test/vectors/access.json' with { type: 'json' }
import { blind, finalize } from '../src/access/oprf.ts'
import { epochRowKey, nodeAt } from '../src/access/ratchet.ts'
import { unpad, unseal } from '../src/access/row-key.ts'

const coded = (code: string) => expect.objectContaining({ code })
const epochs = fc.integer({ min: 1, max: LAST_EPOCH })

describe('RFC 9497', () => {
  const publicKey = hexToBytes(vectors.rfc9497.publicKey)
  const cases = vectors.rfc9497.vectors.map((vector) => ({
    blindings: vector.inputs.map((input, index) => ({
      input: hexToBytes(input),
      blind: hexToBytes(vector.blinds[index]),
      blinded: hexToBytes(vector.blinded[index]),
    })),
    response: hexToBytes(vector.evaluated.join('') + vector.proof),
    outputs: vector.outputs,
  }))

  test.each(cases)('vector %#', ({ blindings, response, outputs }) => {
    expect(finalize(blindings, publicKey, response).map(bytesToHex)).toEqual(outputs)
  })

  test('a damaged or short evaluation is an error', () => {
    const { blindings, response } = cases[2]
    const damaged = [0, 40, 70, 100].map((at) => response.with(at, response[at] ^ 2))
    for (const bad of [...damaged, response.subarray(1), new Uint8Array(response.length)]) {
      expect(() => finalize(blindings, publicKey, bad)).toThrow(coded('BAD_REPLY'))
    }
  })

  test('one input is never blinded alike', () => {
    expect(blind(Uint8Array.of(0)).blinded).not.toEqual(blind(Uint8Array.of(0)).blinded)
  })
})

describe('the ratchet', () => {
  function fromSeed(epoch: number) {
    let node = new Uint8Array(16)
    for (const [index, digit] of [...epoch.toString(2).padStart(32, '0')].entries()) {
      const hash = createHash('sha256').update(Uint8Array.of(1, 31 - index))
      if (digit === '1') node = Uint8Array.from(hash.update(node).digest().subarray(0, 16))
    }
    return node
  }

  test.each(vectors.ratchet)('goes from epoch $firstEpoch to $epoch', (vector) => {
    const node = nodeAt({ ...vector, nodes: hexToBytes(vector.nodes) }, vector.epoch)
    const rowKey = epochRowKey(node as Uint8Array, vector.epoch, utf8ToBytes(vector.key))
    expect(bytesToHex(rowKey)).toBe(vector.rowKey)
  })

  test('a token reaches every later epoch, and no earlier one', async () => {
    const property = fc.property(epochs, epochs, (firstEpoch, epoch) => {
      const nodes = concatBytes(...nodeEpochs(firstEpoch).map(fromSeed))
      const grant = decodeGrant(encodeGrant({ firstEpoch, nodes }))
      expect(nodeAt(grant, firstEpoch)).toEqual(fromSeed(firstEpoch))
      expect(nodeAt(grant, epoch)).toEqual(epoch < firstEpoch ? undefined : fromSeed(epoch))
    })
    await fc.assert(property, { seed: 1, examples: [[1, LAST_EPOCH]] })
  })

  test.each([0, -1, 1.5, LAST_EPOCH + 1, 1e300, '7'])(
    'a manifest may not say epoch %s',
    (epoch) => {
      const manifest = {
        protocol: PROTOCOL_VERSION,
        ignoreCase: false,
        kind: { name: 'values' },
        access: { mode: 'grants', epoch },
      }
      expect(() => parseManifest(manifest)).toThrow(/^access\.epoch/)
    },
  )
})

describe('tokens', () => {
  const { token, firstEpoch, nodes } = vectors.grant

  test('read the same when wrapped or followed by a line break', () => {
    const grant = { firstEpoch, nodes: hexToBytes(nodes) }
    expect(encodeGrant(grant)).toBe(token)
    expect(decodeGrant(` ${token.slice(0, 20)}\r\n${token.slice(20)}\n`)).toEqual(grant)
  })

  test('are refused, and not quoted, when cut or mistyped anywhere', () => {
    const cut = Array.from(token, (_, at) => token.slice(0, at))
    const typos = cut.map(
      (start, at) => start + (token[at] === 'A' ? 'B' : 'A') + token.slice(at + 1),
    )
    for (const bad of [...cut, ...typos, token.repeat(10_000), null, 7]) {
      expect(() => decodeGrant(bad as string)).toThrow(coded('BAD_GRANT'))
      expect(() => decodeGrant(bad as string)).not.toThrow(token.slice(5, 15))
    }
  })
})

describe('sealed rows', () => {
  test('a change to any byte is an error', () => {
    const [rowKey, nonce] = [new Uint8Array(32).fill(3), new Uint8Array(12)]
    const sealed = concatBytes(nonce, gcm(rowKey.subarray(16), nonce).encrypt(Uint8Array.of(9)))
    expect(unseal(rowKey, sealed)).toEqual(Uint8Array.of(9))
    for (const [at, byte] of sealed.entries()) {
      expect(() => unseal(rowKey, sealed.with(at, byte ^ 1))).toThrow(coded('BAD_REPLY'))
      expect(() => unseal(rowKey, sealed.subarray(0, at))).toThrow(coded('BAD_REPLY'))
    }
  })

  test('padding keeps empty and zero values apart from absent ones', () => {
    expect(unpad(Uint8Array.of(0, 0, 0))).toBeUndefined()
    expect(unpad(Uint8Array.of(1, 0, 0))).toEqual(Uint8Array.of())
    expect(unpad(Uint8Array.of(0, 1, 0, 1))).toEqual(Uint8Array.of(0, 1, 0))
    expect(() => unpad(Uint8Array.of(2, 0))).toThrow(coded('BAD_REPLY'))
  })
})
