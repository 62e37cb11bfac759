import type { Kind, KindNamed, TableSettings } from '@blindkv/shared'
import { BlindKvError } from '@blindkv/shared'
import type { Row } from '../rows/chunk.ts'
import { decodeRows } from '../rows/chunk.ts'
import { checkRowSize } from '../rows/limits.ts'
import type { Chunks } from '../rows/streams.ts'
import { credentials } from './credentials/index.ts'
import type { KindRules } from './kind.ts'
import { passwords } from './passwords/index.ts'
import { records } from './records/index.ts'

const KINDS: { readonly [Name in Kind['name']]: KindRules<KindNamed<Name>> } = {
  values: {},
  passwords,
  credentials,
  records,
}

export const rulesOf = ({ name }: Kind): KindRules<Kind> => KINDS[name]

/** Throws unless a row, with its key normalised, may be stored in such a table. */
export function checkRow({ key, value }: Row, { kind, engine, ignoreCase }: TableSettings): void {
  checkRowSize(key.length, value?.length ?? 0, engine)
  const rule = value && rulesOf(kind).ruleBrokenBy?.({ key, value }, kind, ignoreCase)
  if (!rule) return
  if (kind.name === 'records') {
    throw new BlindKvError('BAD_ROWS', `the row does not fit the table's index: ${rule}`)
  }
  const advice = 'to store other rows under its name, drop it first'
  throw new BlindKvError('BAD_ROWS', `the table holds ${kind.name}, so ${rule}; ${advice}`)
}

/** Under `known-keys`, a stored value begins with its row's key. */
const ROW_KEY_BYTES = 32

/** For a table of format 1, which did not record it: the kind that most of its first rows fit. */
export async function inferKind(
  { ignoreCase, access }: Omit<TableSettings, 'kind'>,
  stored: Chunks,
): Promise<Kind> {
  const start = access === 'known-keys' ? ROW_KEY_BYTES : 0
  const kinds: Kind[] = [{ name: 'passwords', hash: 'sha1' }]
  if (access === 'known-keys') kinds.push({ name: 'credentials' })
  for await (const chunk of stored) {
    const rows = Array.from(decodeRows(chunk), ({ key, value }) => ({
      key,
      value: (value as Uint8Array).subarray(start),
    }))
    const misfits = (kind: Kind): number =>
      rows.filter((row) => rulesOf(kind).ruleBrokenBy?.(row, kind, ignoreCase)).length
    if (rows.length > 0)
      return kinds.find((kind) => 2 * misfits(kind) < rows.length) ?? { name: 'values' }
  }
  return { name: 'values' }
}
