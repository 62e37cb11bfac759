import * as v from 'valibot'

/** A check reads an absent hash as "safe", which is true only if the table is of such hashes. */
export const passwordsKind = v.object({
  name: v.literal('passwords'),
  hash: v.optional(v.picklist(['sha1', 'ntlm']), 'sha1'),
})

export type PasswordHash = v.InferOutput<typeof passwordsKind>['hash']

/** In hex. */
export const HASH_DIGITS: Readonly<Record<PasswordHash, number>> = { sha1: 40, ntlm: 32 }
