/** What a table's `content` asks of its rows. One that broke the rule would be reported "safe". */
import { BlindKvError, type Content } from '@blindkv/shared'
import type { TableSettings } from '../disk/types.ts'
import { bufferOf, type Row } from '../rows/chunk.ts'

type Rules = Pick<TableSettings, 'content' | 'ignoreCase'>

interface HashList {
  readonly name: string
  readonly digits: number
  readonly value: RegExp
  /** In which the SDK writes the hash. */
  readonly upperCase: boolean
}

const HASH_LISTS: Readonly<Record<Exclude<Content, 'rows'>, HashList>> = {
  sha1: { name: 'SHA-1 hashes of passwords', digits: 40, value: /^\d+$/, upperCase: true },
  ntlm: { name: 'NTLM hashes of passwords', digits: 32, value: /^\d+$/, upperCase: true },
  credentials: { name: 'hashes of credentials', digits: 64, value: /^$/, upperCase: false },
}

function fits({ content, ignoreCase }: Rules, key: Uint8Array, value: Uint8Array): boolean {
  if (content === 'rows') return true
  const list = HASH_LISTS[content]
  const hex = list.upperCase && !ignoreCase ? /^[0-9A-F]*$/ : /^[0-9a-f]*$/
  return (
    key.length === list.digits &&
    hex.test(bufferOf(key).toString('latin1')) &&
    list.value.test(bufferOf(value).toString('latin1'))
  )
}

/** Takes a normalised key. The message quotes no row, which may be a password in the clear. */
export function checkContent(rules: Rules, key: Uint8Array, value: Uint8Array): void {
  if (rules.content === 'rows' || fits(rules, key, value)) return
  const { name, digits, upperCase } = HASH_LISTS[rules.content]
  const letters = rules.ignoreCase ? '' : `${upperCase ? 'upper' : 'lower'}-case `
  throw new BlindKvError(
    'BAD_ROWS',
    `the table holds ${name}, so a key is ${digits} ${letters}hex digits and its value is ${upperCase ? 'a count' : 'empty'}; to store other rows under its name, drop it first`,
  )
}

/** Under `known-keys`, a stored value begins with its row's key. */
const ROW_KEY_BYTES = 32

/** For a table of format 1, which did not record it: what most of these stored rows look like. */
export function inferContent(
  { ignoreCase, access }: Omit<TableSettings, 'content'>,
  rows: readonly Row[],
): Content {
  const start = access === 'known-keys' ? ROW_KEY_BYTES : 0
  const fitsMost = (content: Content): boolean =>
    rows.filter(
      ({ key, value }) => value && fits({ content, ignoreCase }, key, value.subarray(start)),
    ).length >
    rows.length / 2
  // Format 1 had no NTLM lists, and credentials only behind known keys.
  if (fitsMost('sha1')) return 'sha1'
  return access === 'known-keys' && fitsMost('credentials') ? 'credentials' : 'rows'
}
