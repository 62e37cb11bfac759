import { BlindKvError, FORMAT } from '@blindkv/shared'
import { blake3 } from '@noble/hashes/blake3.js'

export function damaged(what: string): BlindKvError {
  return new BlindKvError('BAD_REPLY', `the reply is damaged: ${what}`)
}

/** Damage that shows without the secret key, so that a reaction to it tells the server nothing. */
export class DamagedInTransit extends BlindKvError {
  constructor(what: string) {
    super('BAD_REPLY', damaged(what).message)
  }
}

/** A copy, with zeros added until it has at least this length. */
export function padTo(bytes: Uint8Array, length: number): Uint8Array {
  const padded = new Uint8Array(Math.max(length, bytes.length))
  padded.set(bytes)
  return padded
}

export function checksumOf(...pieces: Uint8Array[]): Uint8Array {
  const hash = blake3.create({ dkLen: FORMAT.checksumBytes })
  for (const piece of pieces) hash.update(piece)
  return hash.digest()
}

/** Like `map`, but a failure is thrown only at the end, so that timing does not show where. */
export function mapAll<T, R>(items: readonly T[], work: (item: T, index: number) => R): R[] {
  const failures: unknown[] = []
  const results = items.flatMap((item, index) => {
    try {
      return [work(item, index)]
    } catch (error) {
      failures.push(error)
      return []
    }
  })
  if (failures.length > 0) throw failures[0]
  return results
}
