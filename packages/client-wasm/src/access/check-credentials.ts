import { BlindKvError, CREDENTIAL_HASH, credentialInputs } from '@blindkv/shared'
import { scryptAsync } from '@noble/hashes/scrypt.js'
import { bytesToHex } from '@noble/hashes/utils.js'
import type { LookupOptions } from '../options.ts'
import type { Table } from '../table.ts'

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
  return (await table.get(bytesToHex(hash), options)) !== undefined
}
