import { BlindKvError } from '@blindkv/shared'
import { type Command, Option } from 'commander'
import type { NewEpoch } from '../../access/grants.ts'
import { checkGroupName } from '../../access/grants.ts'
import type { GroupSummary } from '../../addon/access-types.ts'
import { type KeyFlags, keysFromOption, listedKeys, tableRequest } from '../audiences.ts'
import { urlOption } from '../options.ts'

interface GroupFlags extends KeyFlags {
  readonly add?: boolean
  readonly remove?: boolean
  readonly delete?: boolean
}

async function listGroups(table: string, { url, ...rest }: GroupFlags): Promise<void> {
  if (Object.keys(rest).length > 0) throw new BlindKvError('BAD_USAGE', 'name the group')
  const { groups } = await tableRequest<{ groups: GroupSummary[] }>(url, 'GET', [table, 'groups'])
  for (const { name, keys } of groups) console.log(`${name}\t${keys}`)
}

function changeGroup(path: string[], keys: string[], flags: GroupFlags): Promise<NewEpoch> {
  const { url } = flags
  if (flags.delete && keys.length === 0) return tableRequest(url, 'DELETE', path)
  if (flags.delete || keys.length === 0) {
    throw new BlindKvError('BAD_USAGE', "give either the group's keys or --delete")
  }
  if (flags.add) return tableRequest(url, 'POST', path, { add: keys })
  if (flags.remove) return tableRequest(url, 'POST', path, { remove: keys })
  return tableRequest(url, 'PUT', path, { keys })
}

export function registerGroup(program: Command): void {
  program
    .command('group')
    .description('set the keys of a group that can be granted as one; without a name, list groups')
    .argument('<table>')
    .argument('[name]')
    .argument('[key...]')
    .addOption(keysFromOption())
    .option('--add', 'add these keys to the group')
    .addOption(new Option('--remove', 'take these keys out of the group').conflicts('add'))
    .addOption(new Option('--delete', 'delete the group').conflicts(['add', 'remove']))
    .addOption(urlOption())
    .action(async (table: string, name: string | undefined, given: string[], flags: GroupFlags) => {
      if (name === undefined) return listGroups(table, flags)
      // Dots alone would be resolved away in the URL, which would then name the table itself.
      checkGroupName(name)
      const keys = await listedKeys(given, flags)
      const { epoch } = await changeGroup([table, 'groups', name], keys, flags)
      console.log(`${flags.delete ? 'Deleted' : 'Saved'} the group ${name} as of epoch ${epoch}.`)
    })
}
