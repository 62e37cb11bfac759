import { BlindKvError } from '@blindkv/shared'
import { writeBackup } from '../backup/tables.ts'
import { hasCode } from '../errors.ts'
import type { TableCopy } from '../tables/copy.ts'
import { writeOutput } from './files.ts'
import { counted } from './printing.ts'
import { Progress } from './progress.ts'
import { openTarget } from './targets/index.ts'
import type { Target, TargetFlags } from './targets/target.ts'

export interface BackupFlags extends TargetFlags {
  readonly table?: string[]
}

/** A backup that lacked a table would replace one that has it, so a damaged table stops it. */
function explainDamage(name: string, error: unknown): never {
  if (!hasCode(error, 'TABLE_DAMAGED')) throw error
  const advice = 'restore it, import it or drop it, or name the others with --table'
  throw new BlindKvError('TABLE_DAMAGED', `no backup was made, since ${name} is damaged: ${advice}`)
}

async function* copies(target: Target, names: string[]): AsyncGenerator<TableCopy> {
  for (const name of names) {
    await using copy = await target.copy(name).catch((error) => explainDamage(name, error))
    yield copy
  }
}

export async function runBackup(file: string, flags: BackupFlags): Promise<void> {
  if (file === '-' && process.stdout.isTTY) {
    throw new BlindKvError('BAD_USAGE', 'a backup holds secrets: send it to a file or a pipe')
  }
  const target = await openTarget(flags)
  const names = [...new Set(flags.table ?? (await target.tableNames()))].sort()
  // This is how a server looks once it has lost its data, when the last backup is needed most.
  if (names.length === 0) {
    throw new BlindKvError('UNKNOWN_TABLE', `${flags.url ?? flags.data} has no tables to back up`)
  }
  await writeOutput(file, new Progress().track('Saving', writeBackup(copies(target, names))))
  const report = file === '-' ? console.error : console.log
  report(`Backed up ${counted(names.length, 'table')}: ${names.join(', ')}.`)
}
