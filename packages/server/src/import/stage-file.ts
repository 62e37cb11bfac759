import { BlindKvError, normalizeKey } from '@blindkv/shared'
import { checkRowSize } from '../store/limits.ts'
import { createTableWriter } from '../store/table-writer.ts'
import type { TableInfo, TableLocation, TableSettings } from '../store/types.ts'
import { FirstLines } from './first-lines.ts'
import type { Source } from './formats.ts'
import { Problems } from './problems.ts'
import { quote } from './text.ts'
import type { RowSink } from './types.ts'

export interface ImportReport {
  readonly info: TableInfo
  readonly notes: readonly string[]
  /** How many of each kind of row were left out. */
  readonly skipped: ReadonlyMap<string, number>
}

/** Reads a whole file into a staged table. Throws, with line numbers, if any row is at fault. */
export async function stageFile(
  source: Source,
  location: TableLocation,
  settings: TableSettings,
): Promise<ImportReport> {
  const writer = createTableWriter(location, settings)
  const problems = new Problems()
  const firstLines = new FirstLines()
  const notes: string[] = []
  const skipped = new Map<string, number>()
  let paddedKeySeen = false

  const sink: RowSink = {
    row(line, keyText, content) {
      const value = typeof content === 'string' ? Buffer.from(content) : content
      let key: Buffer
      try {
        key = Buffer.from(normalizeKey(keyText, settings.ignoreCase))
        checkRowSize(key.length, value.length, settings.engine)
      } catch (error) {
        if (!(error instanceof BlindKvError)) throw error
        return problems.add(line, error.message, error.code)
      }
      if (!paddedKeySeen && keyText !== keyText.trim()) {
        paddedKeySeen = true
        notes.push(`spaces around a key are part of it, as in ${quote(keyText)} on line ${line}`)
      }
      const result = writer.add(key, value)
      if (result === 'added') return firstLines.remember(key, line)
      if (result === 'repeated') return sink.skipped('exact repeats of an earlier row')
      const first = firstLines.find(key)
      const where = first === undefined ? 'an earlier line' : `line ${first}`
      problems.add(line, `the key ${quote(keyText)} has another value on ${where}`, 'DUPLICATE_KEY')
    },
    problem: (line, message) => problems.add(line, message),
    skipped: (what) => void skipped.set(what, (skipped.get(what) ?? 0) + 1),
    note: (text) => void notes.push(text),
  }

  try {
    await problems.check(source.read(sink))
    return { info: await writer.finish(), notes, skipped }
  } finally {
    await writer.abandon()
  }
}
