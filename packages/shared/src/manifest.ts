import { blake3 } from '@noble/hashes/blake3.js'
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js'
import * as v from 'valibot'
import { accessSchema } from './access/modes.ts'
import { layoutSchema, rowsLayoutSchema } from './engines/index.ts'
import { BlindKvError } from './errors/index.ts'
import { integer } from './format.ts'
import { kindSchema } from './kinds/index.ts'
import { LONGEST_DICTIONARY_BYTES } from './kinds/records/index.ts'

export const PROTOCOL_NUMBER = 2

/** A manifest's `protocol`. An SDK of protocol 1 can only quote it, so it carries its own advice. */
export const PROTOCOL_VERSION = `${PROTOCOL_NUMBER}, so upgrade any older blindkv SDK` as const

/** The longest that a client may ask a table to keep a manifest's epoch, or its derived parts. */
export const longestHoldSeconds = (isForRows: boolean): number => (isForRows ? 8 : 24)

export const manifestSchema = v.object({
  protocol: v.literal(PROTOCOL_VERSION),
  kind: kindSchema,
  ignoreCase: v.boolean(),
  access: accessSchema,
  /** Every table has its `rows`. Its kind may derive more parts from them. */
  parts: v.objectWithRest({ rows: rowsLayoutSchema }, layoutSchema),
  /** What every client downloads to ask the derived parts. The digest is its SHA-256, in hex. */
  dictionary: v.optional(
    v.object({
      bytes: integer(1, LONGEST_DICTIONARY_BYTES),
      digest: v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/)),
    }),
  ),
})

/** What `GET /v1/tables/:table` returns. */
export type Manifest = v.InferOutput<typeof manifestSchema>

function checkProtocol({ protocol }: { protocol?: unknown }): void {
  const number = typeof protocol === 'string' ? Number.parseInt(protocol, 10) : protocol
  if (typeof number !== 'number' || Number.isNaN(number) || number === PROTOCOL_NUMBER) return
  const older = number < PROTOCOL_NUMBER ? 'the server' : 'the SDK, @blindkv/client-wasm'
  const problem = `the server speaks protocol ${number}, and this SDK protocol ${PROTOCOL_NUMBER}`
  throw new BlindKvError('PROTOCOL_MISMATCH', `${problem}: upgrade ${older}`)
}

/** Validates a manifest whole. Its sender may be hostile. */
export function parseManifest(json: unknown): Manifest {
  checkProtocol(Object(json))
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

/** What a query for each part names. Rows do not go stale when only the derived parts are renewed. */
export function manifestIds(manifest: Manifest): (part: string) => string {
  const { dictionary: _, parts, ...rest } = manifest
  const [whole, rows] = [manifestId(manifest), manifestId({ ...rest, parts: { rows: parts.rows } })]
  return (part) => (part === 'rows' ? rows : whole)
}
