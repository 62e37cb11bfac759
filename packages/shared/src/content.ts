/**
 * What a table's rows are. A password check reads an absent key as "safe", which is true only in a
 * table of the right hashes, so the table must say that it is one.
 */
export const CONTENTS = ['rows', 'sha1', 'ntlm', 'credentials'] as const
export type Content = (typeof CONTENTS)[number]
