import { BlindKvError, FORMAT } from '@blindkv/shared'
import { blake3 } from '@noble/hashes/blake3.js'

export function damaged(what: string): BlindKvError {
  return new BlindKvError('BAD_REPLY', `the reply is damaged: ${what}`)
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
