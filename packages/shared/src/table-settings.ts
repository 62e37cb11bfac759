import * as v from 'valibot'
import { ENGINES } from './engines/index.ts'
import { kindSchema } from './kinds/index.ts'

export const ACCESS_MODES = ['public', 'known-keys', 'grants'] as const
export type AccessMode = (typeof ACCESS_MODES)[number]

export const tableSettingsSchema = v.object({
  kind: kindSchema,
  engine: v.picklist(ENGINES),
  ignoreCase: v.boolean(),
  access: v.picklist(ACCESS_MODES),
})

/** Chosen at import, and fixed until the table is replaced. */
export type TableSettings = v.InferOutput<typeof tableSettingsSchema>

/** The settings alone, from something that holds more. */
export function settingsAmong({ kind, engine, ignoreCase, access }: TableSettings): TableSettings {
  return { kind, engine, ignoreCase, access }
}
