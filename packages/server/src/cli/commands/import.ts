import { type Command, InvalidArgumentError, Option } from 'commander'
import { FORMATS } from '../../import/types.ts'
import { ACCESS_MODES, ENGINES } from '../../store/types.ts'
import { dataOption, integer, optionalUrlOption } from '../options.ts'
import type { ImportFlags } from '../run-import.ts'

function parseSeparator(text: string): string {
  if (text === 'tab' || text === '\\t') return '\t'
  if (/^[^"\r\n]+$/.test(text)) return text
  throw new InvalidArgumentError('Give one or more characters, or "tab".')
}

export function registerImport(program: Command): void {
  program
    .command('import')
    .description('create a table from a file, or replace it whole')
    .argument('<table>')
    .argument('<file>', 'plain or gzip; - for standard input')
    .addOption(dataOption())
    .addOption(optionalUrlOption())
    .addOption(new Option('--engine <name>', 'default: bucket').choices(ENGINES))
    .addOption(new Option('--format <name>', "default: by the file's extension").choices(FORMATS))
    .option('--key <column>', 'the column that holds the key (default: the first)')
    .option('--value <column>', 'the column that holds the value (default: the row, as JSON)')
    .option('--ignore-case', 'keys match in any letter case')
    .option('--min-count <n>', 'hibp: skip rarer hashes', integer(0, Number.MAX_SAFE_INTEGER))
    .addOption(
      new Option('--access <mode>', "default: the old table's, or public").choices(ACCESS_MODES),
    )
    .option('--separator <text>', 'between columns (default: detected)', parseSeparator)
    .option('--encoding <name>', "the file's, such as windows-1252 (default: utf-8)")
    .action(async (table: string, file: string, flags: ImportFlags) => {
      const { runImport } = await import('../run-import.ts')
      await runImport(table, file, flags)
    })
}
