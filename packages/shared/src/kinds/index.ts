import * as v from 'valibot'
import { credentialsKind } from './credentials/index.ts'
import { passwordsKind } from './passwords/index.ts'
import { recordsKind } from './records/index.ts'

/** Each kind of table, with its settings. They are public, in the manifest. */
export const kindSchema = v.variant('name', [
  v.object({ name: v.literal('values') }),
  passwordsKind,
  credentialsKind,
  recordsKind,
])

export type Kind = v.InferOutput<typeof kindSchema>
/** With its defaults left out. */
export type GivenKind = v.InferInput<typeof kindSchema>
export type KindNamed<Name> = Extract<Kind, { name: Name }>
