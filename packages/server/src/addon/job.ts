import { type ErrorBody, toErrorBody } from '@blindkv/shared'
import { move, transferableSymbol, valueSymbol } from 'piscina'
import { codedError } from '../errors.ts'

/** What a thread sends back. A thrown error would lose its code on the way. */
export interface JobResult<T = unknown> {
  readonly value?: T
  readonly error?: ErrorBody
}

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
  return buffer.byteLength > Buffer.poolSize ? [buffer as ArrayBuffer] : []
}

/** Runs in the thread: wraps the outcome of `work` for the trip back. */
export async function runJob(work: () => unknown): Promise<unknown> {
  try {
    const value = await work()
    return move({
      [transferableSymbol]: [...ownedBuffers(value)],
      [valueSymbol]: { value },
    } as never)
  } catch (error) {
    return { error: toErrorBody(codedError(error)) } satisfies JobResult
  }
}
