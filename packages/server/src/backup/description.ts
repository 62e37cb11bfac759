// All that a backup holds of a table but its rows, as JSON.
import assert from 'node:assert'
import { BlindKvError, LAST_EPOCH, settingsAmong, tableSettingsSchema } from '@blindkv/shared'
import * as v from 'valibot'
import type { AccessState } from '../access/state.ts'
import { checkTableName } from '../rows/limits.ts'
import type { TableCopy } from '../tables/copy.ts'
import { badBackup } from './frames.ts'

type Description = Omit<TableCopy, 'chunks'>

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0))
const seed = v.pipe(v.string(), v.hexadecimal(), v.length(64))

const stateSchema = v.variant('mode', [
  v.object({ mode: v.literal('public') }),
  v.object({ mode: v.literal('known-keys'), seed }),
  v.object({
    mode: v.literal('grants'),
    epoch: v.pipe(count, v.maxValue(LAST_EPOCH)),
    epochSeed: v.optional(seed),
    widths: v.array(count),
    rules: v.string(),
    census: v.object({ keys: count, extraCopies: count, mostCopies: count }),
    groups: v.array(v.object({ name: v.string(), keys: count })),
  }),
]) satisfies v.GenericSchema<unknown, AccessState>

const descriptionSchema = v.object({
  name: v.string(),
  takenAt: v.pipe(v.string(), v.isoTimestamp()),
  settings: tableSettingsSchema,
  state: stateSchema,
})

export function encodeDescription({ name, takenAt, settings, state }: Description): Buffer {
  return Buffer.from(JSON.stringify({ name, takenAt, settings: settingsAmong(settings), state }))
}

function parseJson(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString())
  } catch {
    // The parser's message would quote the secrets.
    throw badBackup("has a table's description that is not JSON")
  }
}

/** Its checksum has passed, so what is not understood here comes from a later release. */
function understood(given: unknown): Description {
  try {
    const description = v.parse(descriptionSchema, given, { abortEarly: true })
    // The schemas drop fields that they do not know, and a table must not lose a setting so.
    assert.partialDeepStrictEqual(description, given)
    return description
  } catch {
    const message = 'a table in the backup has settings that this release does not know'
    throw new BlindKvError('BACKUP_TOO_NEW', `${message}: upgrade blindkv`)
  }
}

export function decodeDescription(bytes: Buffer): Description {
  const description = understood(parseJson(bytes))
  const { name, settings, state } = description
  checkTableName(name)
  if (state.mode === settings.access) return description
  throw badBackup(`has secrets of another access mode for table ${name}`)
}
