import type { Command } from 'commander'
import { dataOption, headerOption, optionalUrlOption } from '../options.ts'
import { another } from '../reading-options.ts'
import type { BackupFlags } from '../run-backup.ts'
import type { RestoreFlags } from '../run-restore.ts'

const withOptions = (command: Command): Command =>
  command
    .addOption(dataOption())
    .addOption(optionalUrlOption())
    .addOption(headerOption())
    .option('--table <name>', 'only this table; may be repeated', another)

export function registerBackups(program: Command): void {
  withOptions(program.command('backup'))
    .description('save the tables in one file, with their settings, secrets, groups and grants')
    .argument('<file>', '- for standard output')
    .action(async (file: string, flags: BackupFlags) => {
      await (await import('../run-backup.ts')).runBackup(file, flags)
    })

  withOptions(program.command('restore'))
    .description("bring back a backup's tables, once all of it has been checked")
    .argument('<file>', '- for standard input')
    .option('--force', 'replace tables that exist')
    .action(async (file: string, flags: RestoreFlags) => {
      await (await import('../run-restore.ts')).runRestore(file, flags)
    })
}
