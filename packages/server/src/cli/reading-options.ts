// The flags that say how to read a file, for `import` and `batch`.
import { type Command, InvalidArgumentError, Option } from 'commander'
import { FORMATS, NO_SEPARATOR } from '../import/types.ts'
import { integer } from './options.ts'

function parseSeparator(text: string): string {
  if (text === 'tab' || text === '\\t') return '\t'
  if (text === 'none') return NO_SEPARATOR
  if (/^[^"\r\n]+$/.test(text)) return text
  throw new InvalidArgumentError('Give one or more characters, "tab" or "none".')
}

function onlyOnce(text: string, earlier: string | undefined): string {
  if (earlier === undefined) return text
  throw new InvalidArgumentError('A key is one column.')
}

export const another = (text: string, earlier: string[] = []): string[] => [...earlier, text]

function parseColumns(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((name) => name.trim())]
}

function encodingOption(): Option {
  return new Option('--encoding <name>', 'such as windows-1252 (default: utf-8, or by the mark)')
}

export function addReadingOptions(command: Command): Command {
  const line = integer(1, 2 ** 31)
  return command
    .addOption(new Option('--format <name>', "default: by the file's extension").choices(FORMATS))
    .option('--key <column>', 'the column that holds the key (default: the first)', onlyOnce)
    .option('--value <column>', 'the column to store; repeat it for a JSON object', another)
    .option('--separator <text>', 'between columns; also "tab" or "none"', parseSeparator)
    .option('--columns <a,b>', 'names for the columns of a file with no header', parseColumns)
    .option('--header-line <n>', 'the line of the header; those above are skipped', line)
    .addOption(new Option('--quote <kind>', 'none: quotes are text').choices(['double', 'none']))
    .addOption(
      new Option('--escape <kind>', 'backslash: \\t, \\N and so on').choices(['backslash', 'none']),
    )
    .option('--short-rows', 'cells that a row lacks at its end are null')
    .option('--min-count <n>', 'hibp: skip rarer hashes', integer(0, Number.MAX_SAFE_INTEGER))
    .addOption(encodingOption())
}
