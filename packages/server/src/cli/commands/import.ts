import { ACCESS_MODES, ENGINES } from '@blindkv/shared'
import { type Command, Option } from 'commander'
import { DUPLICATE_RULES } from '../../import/types.ts'
import { addIndexOptions } from '../index-options.ts'
import { dataOption, headerOption, optionalUrlOption } from '../options.ts'
import { addReadingOptions } from '../reading-options.ts'
import type { ImportFlags } from '../run-import.ts'

export function registerImport(program: Command): void {
  const command = program
    .command('import')
    .description('create a table from files, or replace it whole')
    .argument('<table>')
    .argument('<file...>', 'plain or gzip; a folder; - for standard input')
    .addOption(dataOption())
    .addOption(optionalUrlOption())
    .addOption(headerOption())
    .addOption(
      new Option('--engine <name>', "default: the old table's, or bucket").choices(ENGINES),
    )
    .addOption(
      new Option('--access <mode>', "default: the old table's, or public").choices(ACCESS_MODES),
    )
    .option('--ignore-case', "keys match in any letter case (default: as the old table's did)")
    .option('--no-ignore-case', 'keys match only in their own letter case')
    .addOption(
      new Option('--on-duplicate <rule>', 'which value a repeated key gets').choices(
        DUPLICATE_RULES,
      ),
    )
    .addOption(
      new Option('--number-rows', 'for rows with no key: 00000001 and so on').conflicts('key'),
    )
    .option('--force', 'replace a table although it loses most rows, a column or its grants')
  addIndexOptions(command)
  addReadingOptions(command).action(async (table: string, files: string[], flags: ImportFlags) => {
    const { runImport } = await import('../run-import.ts')
    await runImport(table, files, flags)
  })
}
