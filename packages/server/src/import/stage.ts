import type { TableSettings } from '@blindkv/shared'
import { BlindKvError, normalizeKey } from '@blindkv/shared'
import { createTableWriter } from '../disk/table-writer.ts'
import type { TableInfo, TableLocation } from '../disk/types.ts'
import { checkRow } from '../kinds/index.ts'
import { checkRowSize } from '../rows/limits.ts'
import { FirstPositions } from './first-positions.ts'
import { Lists, listItem } from './lists.ts'
import { type Account, Reading } from './reading.ts'
import type { Source } from './source.ts'
import type { Survey } from './survey.ts'
import { quote } from './text.ts'
import type { DuplicateRule, RowValue } from './types.ts'

export interface Staged extends Account {
  readonly info: TableInfo
  readonly keyBytes: number
  /** Where a stored key first stood, if that is remembered. */
  placeOf(key: Uint8Array): string | undefined
}

export function bytesOf(value: RowValue): Uint8Array {
  if (typeof value === 'string') return Buffer.from(value)
  return 'json' in value ? Buffer.from(value.json) : value
}

function conflict(key: string, isIndexed: boolean, place = 'an earlier line'): BlindKvError {
  const flags = isIndexed ? '--key, --number-rows and --on-duplicate' : '--on-duplicate'
  return new BlindKvError(
    'DUPLICATE_KEY',
    key === ''
      ? `two rows have no key, this one and ${place}: name the key's column with --key`
      : `the key ${quote(key)} has another value on ${place}; see ${flags}`,
  )
}

/** Reads a whole source into a staged table. Throws, with line numbers, if any row is at fault. */
export async function stage(
  source: Source,
  location: TableLocation,
  settings: TableSettings,
  onDuplicate?: DuplicateRule,
  survey?: Survey,
): Promise<Staged> {
  // The writer reads its settings when it finishes, by which time the survey has settled the kind.
  const settled = { ...settings }
  const writer = createTableWriter(location, settled)
  const firstPositions = new FirstPositions()
  const lists = new Lists(writer, settings.engine)
  let keyBytes = 0
  let paddedKeySeen = false

  const placeOf = (key: Uint8Array): string | undefined => {
    const position = firstPositions.find(key)
    return position === undefined ? undefined : reading.placeOf(position)
  }
  const reading: Reading = new Reading(source.isSingle, (written, content, line) => {
    const key = Buffer.from(normalizeKey(written, settings.ignoreCase))
    const value = bytesOf(onDuplicate === 'list' ? `[${listItem(content)}]` : content)
    if (survey) {
      checkRowSize(key.length, value.length, settings.engine)
      survey.add({ key, value }, () => reading.placeOf(reading.positionOf(line)))
    } else checkRow({ key, value }, settings)
    const result = writer.add(key, value)
    if (result === 'added') {
      keyBytes += key.length
      firstPositions.remember(key, reading.positionOf(line))
      if (written === '') reading.note(`the row on ${placeOf(key)} has an empty key`)
      if (paddedKeySeen || written === written.trim()) return
      paddedKeySeen = true
      reading.note(`spaces around a key are part of it, as in ${quote(written)} on ${placeOf(key)}`)
    } else if (onDuplicate === 'list') {
      lists.append(key, listItem(content))
    } else if (result === 'repeated') {
      reading.skipped(line, 'exact repeats of an earlier row', written)
    } else if (onDuplicate === 'first') {
      reading.skipped(line, 'later values of a key', written)
    } else if (onDuplicate === 'last') {
      writer.update(key, () => value)
      reading.skipped(line, 'earlier values of a key that came again', written)
    } else {
      throw conflict(written, survey !== undefined, placeOf(key))
    }
  })

  try {
    const account = await reading.check(source.read(reading))
    lists.flush()
    if (survey) settled.kind = survey.settle()
    return { ...account, info: await writer.finish(), keyBytes, placeOf }
  } finally {
    await writer.abandon()
  }
}
