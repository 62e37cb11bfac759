import { concatBytes, utf8ToBytes } from '@noble/hashes/utils.js'
import * as v from 'valibot'
import { keyBytes } from '../../key-text.ts'

export const credentialsKind = v.object({ name: v.literal('credentials') })

/** scrypt with 16 MiB. It is fixed here, so that a server can neither weaken it nor inflate it. */
export const CREDENTIAL_HASH = { N: 2 ** 14, r: 8, p: 1, dkLen: 32 } as const

/** What scrypt hashes into a pair's key. Usernames ignore case and outer spaces; passwords do not. */
export function credentialInputs(
  username: string,
  password: string,
): { password: Uint8Array; salt: Uint8Array } {
  return {
    password: utf8ToBytes(password),
    salt: concatBytes(utf8ToBytes('blindkv credentials 1:'), keyBytes(username.trim(), true)),
  }
}
