import { blake3 } from '@noble/hashes/blake3.js'
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js'
import * as v from 'valibot'
import { accessSchema } from './access/modes.ts'
import { CONTENTS } from './content.ts'
import { BlindKvError } from './errors/index.ts'
import { layoutSchema } from './layout.ts'

export const PROTOCOL_VERSION = 2

/** The longest that a client may ask a `grants` table to stay in the epoch of a manifest. */
export const LONGEST_HOLD_SECONDS = 8

const manifestSchema = v.object({
  protocol: v.literal(PROTOCOL_VERSION),
  ignoreCase: v.boolean(),
  content: v.picklist(CONTENTS),
  access: accessSchema,
  layout: layoutSchema,
})

/** What `GET /v1/tables/:table` returns. */
export type Manifest = v.InferOutput<typeof manifestSchema>

/** Validates a manifest whole. Its sender may be hostile. */
export function parseManifest(json: unknown): Manifest {
  const result = v.safeParse(manifestSchema, json)
  if (result.success) return result.output
  const [issue] = result.issues
  throw new BlindKvError('BAD_MANIFEST', `${v.getDotPath(issue) ?? 'manifest'}: ${issue.message}`)
}

/** Names a manifest, so that a query made for another one is refused. */
export function manifestId(manifest: Manifest): string {
  // Parsing puts the fields in the schema's order, whatever order they came in.
  const canonical = JSON.stringify(parseManifest(manifest))
  return bytesToHex(blake3(utf8ToBytes(canonical), { dkLen: 16 }))
}
