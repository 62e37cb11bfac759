import { totalmem } from 'node:os'

const MEBIBYTE = 2 ** 20
/** Node.js, its threads, what they have not yet collected, and the work of a lookup. */
const PROCESS_BYTES = 224 * MEBIBYTE
/** One equality client's keys, which are kept even if they are over the limit. */
const LARGEST_KEYS_BYTES = 72 * MEBIBYTE
/** A client's share of this holds the longest batch, or an upload of equality keys. */
const LEAST_REQUEST_BYTES = 48 * MEBIBYTE

interface MemoryShares {
  readonly tables: number
  /** For each of the two engines. */
  readonly keys: number
  /** Bodies and replies in flight, in all. */
  readonly requests: number
  /** Less than all, so that a flood of one kind leaves room for the others. */
  readonly requestsOfAKind: number
}

/** The default budgets, which together fit the machine, or its container if that is smaller. */
export function memoryShares(
  memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY),
): MemoryShares {
  const part = (divisor: number, least: number, most: number): number =>
    Math.min(Math.max(Math.floor(memory / divisor), least), most)
  const keys = part(16, 0, 1024 * MEBIBYTE)
  const requestsOfAKind = part(16, LEAST_REQUEST_BYTES, 256 * MEBIBYTE)
  const requests = part(8, (4 / 3) * LEAST_REQUEST_BYTES, 1280 * MEBIBYTE)
  const left = memory - PROCESS_BYTES - requests - keys - Math.max(keys, LARGEST_KEYS_BYTES)
  const tables = Math.floor(Math.max(memory / 8, Math.min(left, 0.8 * memory)))
  return { tables, keys, requests, requestsOfAKind }
}
