// The engines' crate checks the same file.
import { bytesToHex, hexToBytes } from '@noble/hashes/utils.js'
import { expect, test } from 'vitest'
import {
  evaluationKeyBytes,
  hashKey,
  keysPerReply,
  queryBytes,
  replyBytes,
  shardOf,
} from '../src/index.ts'
import vectors from './vectors/engines.json' with { type: 'json' }

test.each(vectors.keys)('hashes the key $key', ({ key, ...expected }) => {
  const hash = hashKey(vectors.salt, hexToBytes(key))
  const shards = vectors.shardCounts.map((count) => shardOf(hexToBytes(key), count))
  const [tag, maskKey] = [hash.tag, hash.maskKey].map(bytesToHex)
  expect({ ...hash, tag, maskKey, shards }).toEqual(expected)
})

test.each(vectors.layouts)('sizes layout %#', ({ layout, ...expected }) => {
  expect({
    queryBytes: queryBytes(layout),
    replyBytes: Array.from({ length: keysPerReply(layout) }, (_, at) => replyBytes(layout, at + 1)),
    evaluationKeyBytes: evaluationKeyBytes(layout.preset),
  }).toEqual(expected)
})
