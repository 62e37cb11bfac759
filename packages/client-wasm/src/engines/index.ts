import type { Layout } from '@blindkv/shared'
import type { Secret } from '../crypto/secret.ts'
import { encryptBucketQuery } from './bucket/query.ts'
import { decryptBucketReply, longestEntry } from './bucket/reply.ts'
import { encryptEqualityQuery } from './equality/query.ts'
import { decryptEqualityReply, longestRecord } from './equality/reply.ts'
import { decryptScoresReply, encryptScoresQuery, resultBytes } from './scores.ts'

/** One for each key that was asked for: its value, or undefined if it is proved absent. */
export type Values = (Uint8Array | undefined)[]

/** What an engine does in the client. */
interface EngineClient<Own> {
  /** The pieces of one query. They begin with the seed that the reply's checksum covers. */
  encrypt(secret: Secret, layout: Own, key: Uint8Array): Uint8Array[]
  /** The rows of the keys that share one reply. Throws `BAD_REPLY` unless each is proved. */
  decrypt(secret: Secret, layout: Own, keys: readonly Uint8Array[], reply: Uint8Array): Values
  /** No row that a reply holds is longer. */
  longestRow(layout: Own): number
}

const CLIENTS: {
  readonly [Name in Layout['engine']]: EngineClient<Extract<Layout, { engine: Name }>>
} = {
  bucket: { encrypt: encryptBucketQuery, decrypt: decryptBucketReply, longestRow: longestEntry },
  equality: {
    encrypt: encryptEqualityQuery,
    decrypt: (secret, layout, [key], reply) => [decryptEqualityReply(secret, layout, key, reply)],
    longestRow: longestRecord,
  },
  scores: {
    encrypt: encryptScoresQuery,
    decrypt: (secret, layout, _, reply) => [decryptScoresReply(secret, layout, reply)],
    longestRow: resultBytes,
  },
}

export const engineOf = ({ engine }: Layout): EngineClient<Layout> => CLIENTS[engine]
