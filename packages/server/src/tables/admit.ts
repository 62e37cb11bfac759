import { isAscii, isUtf8 } from 'node:buffer'
import type { TableSettings } from '@blindkv/shared'
import { BlindKvError, normalizeKey } from '@blindkv/shared'
import type { RowEncoding } from '../access/encoding.ts'
import { checkRow } from '../kinds/index.ts'
import type { RowChunk } from '../rows/chunk.ts'
import { bufferOf, decodeRows, encodeRows } from '../rows/chunk.ts'

export const LONGEST_BATCH_BYTES = 32 * 2 ** 20
export const MOST_BATCH_WRITES = 100_000

export function checkBatchSize(rows: RowChunk): void {
  let count = 0
  for (const _ of decodeRows(rows)) if (++count > MOST_BATCH_WRITES) break
  if (count <= MOST_BATCH_WRITES && rows.length <= LONGEST_BATCH_BYTES) return
  throw new BlindKvError(
    'BODY_TOO_LARGE',
    `a batch holds at most ${MOST_BATCH_WRITES} writes and 32 MiB: split it, or import the table`,
  )
}

/** The one place where users' rows become stored rows: checked, with their keys normalised. */
export function admitRows(
  chunk: RowChunk,
  settings: TableSettings,
  encoding: RowEncoding,
): Promise<RowChunk> {
  let changed = false
  const rows = Array.from(decodeRows(chunk), ({ key: given, value }) => {
    const key = normalized(given, settings.ignoreCase)
    changed ||= key !== given
    checkRow({ key, value }, settings)
    return { key, value }
  })
  return encoding.admit(changed ? encodeRows(rows) : chunk)
}

function normalized(key: Uint8Array, ignoreCase: boolean): Uint8Array {
  if (isAscii(key) && !(ignoreCase && key.some(isUpperCase))) return key
  if (!isUtf8(key)) throw new BlindKvError('BAD_KEY', 'a key is not UTF-8 text')
  return Buffer.from(normalizeKey(bufferOf(key).toString(), ignoreCase))
}

const isUpperCase = (byte: number): boolean => byte >= 0x41 && byte <= 0x5a
