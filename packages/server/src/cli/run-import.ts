import { BlindKvError } from '@blindkv/shared'
import { openSource, type SourceOptions } from '../import/formats.ts'
import { stageFile } from '../import/stage-file.ts'
import type { Format } from '../import/types.ts'
import { checkTableName } from '../store/limits.ts'
import type { ReplaceOptions } from '../tables/replacement.ts'
import { importSummary } from './import-summary.ts'
import { Progress } from './progress.ts'
import { openTarget } from './targets/open-target.ts'
import type { TargetFlags, Tracker } from './targets/target.ts'

export interface ImportFlags extends TargetFlags, ReplaceOptions, SourceOptions {}

function replaceOptions(format: Format, flags: ImportFlags): ReplaceOptions {
  const { engine, ignoreCase, access } = flags
  if (format === 'hibp') return { engine, ignoreCase: true, content: 'sha1', access }
  if (format !== 'credentials') return { engine, ignoreCase, access }
  if (access && access !== 'known-keys') {
    throw new BlindKvError('BAD_USAGE', 'credentials are only stored with --access known-keys')
  }
  return { engine, ignoreCase, content: 'credentials', access: 'known-keys' }
}

function trackerFor(progress: Progress): Tracker {
  return function* (label, snapshot) {
    let bytes = 0
    for (const chunk of snapshot.chunks()) {
      bytes += chunk.length
      progress.show(label, bytes)
      yield chunk
    }
  }
}

async function replaceTable(
  table: string,
  file: string,
  flags: ImportFlags,
  progress: Progress,
): Promise<string> {
  checkTableName(table)
  const onProgress = (bytes: number, total?: number): void => progress.show('Reading', bytes, total)
  const source = await openSource(file, { ...flags, onProgress })
  const target = await openTarget(flags)
  const replacement = await target.beginReplacement(table, replaceOptions(source.format, flags))
  try {
    const report = await stageFile(source, replacement.location, replacement.settings)
    // A download that failed upstream in a pipe looks just like this.
    if (source.isBlank && replacement.tableExists) {
      throw new BlindKvError('BAD_FILE', `the input is blank: to empty ${table}, drop it first`)
    }
    const cost = await replacement.commit(trackerFor(progress))
    return importSummary(table, source.format, report, cost)
  } finally {
    await replacement.close()
  }
}

export async function runImport(table: string, file: string, flags: ImportFlags): Promise<void> {
  const progress = new Progress()
  console.log(await replaceTable(table, file, flags, progress).finally(() => progress.stop()))
}
