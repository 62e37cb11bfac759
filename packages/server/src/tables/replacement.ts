/** What replacing a whole table means, on one machine and in a cluster. */
import { CONTENTS, type Content, type Engine } from '@blindkv/shared'
import * as v from 'valibot'
import { openEdition, type Runner } from '../access/edition.ts'
import { type AccessState, accessStateFor } from '../access/state.ts'
import { parseRequest } from '../parse-request.ts'
import { ACCESS_MODES, type AccessMode, ENGINES, type TableSettings } from '../store/types.ts'
import { type Chunks, mapChunks } from './chunks.ts'
import { admitRows } from './rows.ts'

export interface ReplaceOptions {
  /** `bucket` by default. */
  readonly engine?: Engine
  readonly ignoreCase?: boolean
  readonly content?: Content
  /** By default what the table had, so that a replacement never opens it by accident. */
  readonly access?: AccessMode
}

export function settingsFor(options: ReplaceOptions, previous?: AccessState): TableSettings {
  const { engine = 'bucket', ignoreCase = false, access = previous?.mode ?? 'public' } = options
  return { engine, ignoreCase, content: options.content ?? 'rows', access }
}

const optionsSchema = v.strictObject({
  engine: v.optional(v.picklist(ENGINES)),
  ignoreCase: v.optional(v.boolean()),
  content: v.optional(v.picklist(CONTENTS)),
  access: v.optional(v.picklist(ACCESS_MODES)),
})

export function parseReplaceOptions(options: unknown): ReplaceOptions {
  return parseRequest(optionsSchema, options, 'options')
}

export interface Upload {
  readonly settings: TableSettings
  /** As they are to be stored. */
  readonly rows: Chunks
  /** The new table's state, given the old table's at the moment when it is replaced. */
  stateAfter(current?: AccessState): AccessState
}

export function admitUpload(
  options: ReplaceOptions,
  previous: AccessState | undefined,
  chunks: Chunks,
  runner: Runner,
): Upload {
  const settings = settingsFor(options, previous)
  const admitting = accessStateFor(settings.access, previous)
  const edition = openEdition(admitting, runner)
  return {
    settings,
    rows: mapChunks(chunks, (chunk) => admitRows(chunk, settings, edition)),
    // Epochs and revocations go on during an upload. A known-keys seed is in the rows already.
    stateAfter: (current) => (edition.frozen ? accessStateFor('grants', current) : admitting),
  }
}
