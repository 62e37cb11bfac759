import { isMarkedAsUntransferable } from 'node:worker_threads'
import { BlindKvError } from '@blindkv/shared'
import { move, transferableSymbol, valueSymbol } from 'piscina'
import { failure } from '../errors.ts'

/** The buffers that byte arrays within `value` fill entirely, and so may move without a copy. */
export function ownedBuffers(value: unknown, found = new Set<ArrayBuffer>()): Set<ArrayBuffer> {
  if (value instanceof Uint8Array) {
    if (value.length > 0 && value.length === value.buffer.byteLength) {
      found.add(value.buffer as ArrayBuffer)
    }
  } else if (typeof value === 'object' && value !== null) {
    for (const part of Object.values(value)) ownedBuffers(part, found)
  }
  return found
}

/** For bytes whose owner has no more use for their buffer. Small ones share Node's pool. */
export function bufferToMove({ buffer }: Uint8Array): ArrayBuffer[] {
  return isMarkedAsUntransferable(buffer) ? [] : [buffer as ArrayBuffer]
}

/** What a thread gives back for a job: its result, without a copy, or its coded error. */
export function movedOutcome(job: () => unknown): unknown {
  try {
    const value = job()
    return move({
      [transferableSymbol]: [...ownedBuffers(value)],
      [valueSymbol]: { value },
    } as never)
  } catch (error) {
    return failure(error)
  }
}

export function threadFailed({ message }: Error): never {
  throw new BlindKvError('JOB_LOST', `a worker thread failed: ${message}`)
}
