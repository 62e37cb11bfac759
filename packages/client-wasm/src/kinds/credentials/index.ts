import { BlindKvError, CREDENTIAL_HASH, credentialInputs } from '@blindkv/shared'
import { scryptAsync } from '@noble/hashes/scrypt.js'
import { bytesToHex } from '@noble/hashes/utils.js'
import type { LookupOptions } from '../../options.ts'
import { lookUpIn, rowsByKind, type Table } from '../../table.ts'

const REMEDY = "`blindkv import --format credentials`, or with `kind: 'credentials'` in `replace`"

/** Whether a pair is in a table imported with `--format credentials`. */
export async function checkCredentials(
  table: Table,
  username: string,
  password: string,
  options?: LookupOptions,
): Promise<boolean> {
  if (typeof username !== 'string' || typeof password !== 'string') {
    throw new BlindKvError('BAD_KEY', 'a username and a password must be strings')
  }
  const inputs = credentialInputs(username, password)
  // This yields to the page every 10 ms.
  const hash = await scryptAsync(inputs.password, inputs.salt, CREDENTIAL_HASH)
  const lookup = rowsByKind(async (kind) => {
    if (kind.name === 'credentials') return [bytesToHex(hash)]
    const problem = `"${table.name}" holds ${kind.name}, not credentials`
    throw new BlindKvError('WRONG_KIND', `${problem}. Make such a table with ${REMEDY}.`)
  })
  const [value] = await lookUpIn(table, lookup, options)
  return value !== undefined
}
