// The flags of `import` that give a table an index.
import { LANGUAGES } from '@blindkv/shared'
import { type Command, Option } from 'commander'
import { TYPE_NAMES } from '../import/filter-types.ts'

/** `\,` is a comma inside a name. */
function parseNames(text: string, earlier: string[] | boolean | undefined): string[] {
  const names = text.split(/(?<!\\),/).map((name) => name.replaceAll('\\,', ',').trim())
  return [...(Array.isArray(earlier) ? earlier : []), ...names]
}

export function addIndexOptions(command: Command): Command {
  const language = new Option(
    '--language <name>',
    "of the words (default: the old table's, or english)",
  )
  return command
    .option(
      '--search [columns]',
      'index their words; the first weighs more (default: all)',
      parseNames,
    )
    .addOption(language.choices(LANGUAGES))
    .option('--filter <column[:type],...>', `columns for "where". Types: ${TYPE_NAMES}`, parseNames)
    .option('--show <columns>', "what a result carries (default: a folder's title)", parseNames)
    .option('--no-search', "drop the old table's index of words")
    .option('--no-filter', "drop the old table's filters")
    .option('--no-show', 'results carry only their keys')
}
