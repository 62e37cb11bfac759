import { BlindKvError } from '@blindkv/shared'
import { sha1 } from '@noble/hashes/legacy.js'
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js'
import type { LookupOptions } from './options.ts'
import type { Table } from './table.ts'

/** How often a password was seen, in a table imported with `--format hibp`. 0 if never. */
export async function checkPassword(
  table: Table,
  password: string,
  options?: LookupOptions,
): Promise<number> {
  if (typeof password !== 'string') {
    throw new BlindKvError('BAD_KEY', `a password must be a string, not ${typeof password}`)
  }
  const count = await table.getText(bytesToHex(sha1(utf8ToBytes(password))).toUpperCase(), options)
  if (count === undefined) return 0
  if (!/^\d+$/.test(count)) {
    throw new BlindKvError('BAD_VALUE', `"${table.name}" holds no counts: use --format hibp`)
  }
  return Number(count)
}
