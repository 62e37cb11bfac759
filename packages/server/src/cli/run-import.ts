import { BlindKvError, type Kind, type TableSettings } from '@blindkv/shared'
import { type Snapshot, withSnapshot } from '../disk/snapshot.ts'
import { type IndexFlags, planIndex } from '../import/index-flags.ts'
import { columnsOf, lostColumns } from '../import/lost-columns.ts'
import { openSource, type Source, type SourceOptions } from '../import/source.ts'
import { stage } from '../import/stage.ts'
import { Survey } from '../import/survey.ts'
import type { DuplicateRule } from '../import/types.ts'
import { checkTableName } from '../rows/limits.ts'
import { importSummary, notableRows } from './import-summary.ts'
import { counted, formatCount } from './printing.ts'
import { Progress } from './progress.ts'
import { openTarget } from './targets/index.ts'
import type { ListedTable, Target, TargetFlags, Tracker } from './targets/target.ts'

export interface ImportFlags
  extends TargetFlags,
    IndexFlags,
    Partial<TableSettings>,
    Omit<SourceOptions, 'data'> {
  readonly onDuplicate?: DuplicateRule
  readonly force?: boolean
}

/** What is left undefined stays as the old table had it. */
function replaceOptions({ format, kind }: Source, flags: ImportFlags): Partial<TableSettings> {
  const { engine, ignoreCase, access } = flags
  if (format === 'hosts') return { engine, ignoreCase: ignoreCase ?? true, access }
  if (format === 'hibp') {
    if (ignoreCase !== false) return { engine, ignoreCase: true, kind, access }
    throw new BlindKvError('BAD_USAGE', 'hashes are only stored with --ignore-case')
  }
  if (format !== 'credentials') return { engine, ignoreCase, access }
  if (access && access !== 'known-keys') {
    throw new BlindKvError('BAD_USAGE', 'credentials are only stored with --access known-keys')
  }
  return { engine, ignoreCase, kind, access: 'known-keys' }
}

/** The kind is provisional if it comes with a survey. `settings` have the old table's, if any. */
function chooseKind(
  { format, isSingle }: Source,
  flags: ImportFlags,
  settings: TableSettings,
): { kind: Kind; survey?: Survey } {
  const plan = planIndex(format, flags, settings)
  if (!plan) return { kind: settings.kind.name === 'records' ? { name: 'values' } : settings.kind }
  if (format === 'files') return { kind: plan.kind }
  return { kind: plan.kind, survey: new Survey(plan, format === 'csv' && isSingle) }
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

function lostGrants(old: TableSettings, settings: TableSettings): string[] {
  const keepsGrants = old.access === 'grants' && settings.access === 'grants'
  if (!keepsGrants || old.ignoreCase === settings.ignoreCase) return []
  return ['all its grants and groups end, since the rule for letter case changes']
}

async function lostRows(target: Target, old: ListedTable, staged: Snapshot): Promise<string[]> {
  const { rows } = staged.info
  if (2 * rows < old.rows) {
    return [`it goes from ${counted(old.rows, 'row')} to ${formatCount(rows)}`]
  }
  try {
    return lostColumns(await columnsOf(target.export(old.name)), await columnsOf(staged.chunks()))
  } catch (error) {
    // An import is the way to repair a damaged table.
    if (error instanceof BlindKvError && error.code === 'TABLE_DAMAGED') return []
    throw error
  }
}

async function replaceTable(
  table: string,
  files: string[],
  flags: ImportFlags,
  progress: Progress,
): Promise<string> {
  checkTableName(table)
  const onProgress = (bytes: number, total?: number): void => progress.show('Reading', bytes, total)
  const source = await openSource(files, { ...flags, onProgress })
  const target = await openTarget(flags)
  const replacement = await target.beginImport(table, replaceOptions(source, flags))
  const { location, settings, tableExists } = replacement
  const allow = (losses: string[]): string[] => {
    if (losses.length === 0 || flags.force) return losses
    throw new BlindKvError(
      'NEEDS_FORCE',
      `${table} was not replaced. With this import, ${losses.join(', and ')}. If you mean that, add --force`,
    )
  }
  try {
    const old = tableExists ? (await target.tables()).find(({ name }) => name === table) : undefined
    const losses = allow(old ? lostGrants(old, settings) : [])
    const { kind, survey } = chooseKind(source, flags, settings)
    const staged = await stage(source, location, { ...settings, kind }, flags.onDuplicate, survey)
    const rows = await withSnapshot(location, async (snapshot) => {
      if (old) losses.push(...allow(await lostRows(target, old, snapshot)))
      return notableRows(snapshot)
    })
    const isIndexAtStake = [kind, settings.kind].some(({ name }) => name === 'records')
    const cost = await replacement.commit(
      trackerFor(progress),
      isIndexAtStake ? staged.info.kind : undefined,
    )
    return importSummary({ table, format: source.format, staged, rows, losses, cost })
  } finally {
    await replacement.close()
  }
}

export async function runImport(table: string, files: string[], flags: ImportFlags): Promise<void> {
  const progress = new Progress()
  console.log(await replaceTable(table, files, flags, progress).finally(() => progress.stop()))
}
