import { BlindKvError, type Kind, type PasswordHash } from '@blindkv/shared'
import { sha1 } from '@noble/hashes/legacy.js'
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js'
import { md4 } from 'hash-wasm'
import type { LookupOptions } from '../../options.ts'
import { lookUpIn, rowsByKind, type Table } from '../../table.ts'

const REMEDY = "`blindkv import --format hibp`, or with `kind: 'passwords'` in `replace`"

function utf16LittleEndian(text: string): Uint8Array {
  return new Uint8Array(2 * text.length).map((_, at) => text.charCodeAt(at >> 1) >> (8 * (at & 1)))
}

const HASHES: Record<PasswordHash, (password: string) => string | Promise<string>> = {
  sha1: (password) => bytesToHex(sha1(utf8ToBytes(password))),
  ntlm: (password) => md4(utf16LittleEndian(password)),
}

async function hashOf(password: string, kind: Kind, table: string): Promise<string> {
  if (kind.name === 'passwords') return (await HASHES[kind.hash](password)).toUpperCase()
  const problem = `"${table}" holds ${kind.name}, not password hashes`
  throw new BlindKvError('WRONG_KIND', `${problem}. Make such a table with ${REMEDY}.`)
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
  const lookup = rowsByKind(async (kind) => [await hashOf(password, kind, table.name)])
  const [value] = await lookUpIn(table, lookup, options)
  if (value === undefined) return 0
  const count = new TextDecoder().decode(value)
  if (!/^\d+$/.test(count)) {
    throw new BlindKvError('BAD_VALUE', `"${table.name}" holds a value that is not a count`)
  }
  return Number(count)
}
