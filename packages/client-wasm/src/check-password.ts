import { BlindKvError, type Content } from '@blindkv/shared'
import { sha1 } from '@noble/hashes/legacy.js'
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js'
import { md4 } from 'hash-wasm'
import type { LookupOptions } from './options.ts'
import { getByContent, type Table } from './table.ts'

const REMEDY = "`blindkv import --format hibp`, or with `content: 'sha1'` in `replace`"

function utf16LittleEndian(text: string): Uint8Array {
  return new Uint8Array(2 * text.length).map((_, at) => text.charCodeAt(at >> 1) >> (8 * (at & 1)))
}

async function hashOf(password: string, content: Content, table: string): Promise<string> {
  if (content === 'sha1') return bytesToHex(sha1(utf8ToBytes(password)))
  if (content === 'ntlm') return md4(utf16LittleEndian(password))
  const problem = `"${table}" holds ${content}, not password hashes`
  throw new BlindKvError('WRONG_CONTENT', `${problem}. Make such a table with ${REMEDY}.`)
}

/** How often a password was seen, in a table of SHA-1 or NTLM hashes. 0 if never. */
export async function checkPassword(
  table: Table,
  password: string,
  options?: LookupOptions,
): Promise<number> {
  if (typeof password !== 'string') {
    throw new BlindKvError('BAD_KEY', `a password must be a string, not ${typeof password}`)
  }
  const keyFor = async (content: Content): Promise<string> =>
    (await hashOf(password, content, table.name)).toUpperCase()
  const value = await getByContent(table, keyFor, options)
  if (value === undefined) return 0
  const count = new TextDecoder().decode(value)
  if (!/^\d+$/.test(count)) {
    throw new BlindKvError('BAD_VALUE', `"${table.name}" holds a value that is not a count`)
  }
  return Number(count)
}
