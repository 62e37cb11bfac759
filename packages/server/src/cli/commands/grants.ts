import { BlindKvError } from '@blindkv/shared'
import { type Command, Option } from 'commander'
import { checkGroupName, type Granted, type NewEpoch, type Revoked } from '../../access/grants.ts'
import type { GroupSummary } from '../../addon/access-types.ts'
import { adminJson, tablePath } from '../admin-client.ts'
import { headerOption, type ServerFlags, urlOption } from '../options.ts'
import { another } from '../reading-options.ts'

interface KeyFlags extends ServerFlags {
  readonly keysFrom?: string
}

interface AudienceFlags extends KeyFlags {
  readonly group?: string[]
}

function keysFromOption(): Option {
  return new Option('--keys-from <file>', 'more keys, one a line; - for standard input')
}

function addAudienceArguments(command: Command): Command {
  return command
    .argument('<table>')
    .argument('[key...]')
    .addOption(keysFromOption())
    .option('--group <name>', 'a group made with `blindkv group`; may be repeated', another)
    .addOption(urlOption())
    .addOption(headerOption())
}

async function listedKeys(given: string[], { keysFrom }: KeyFlags): Promise<string[]> {
  if (keysFrom === undefined) return given
  const { openInput } = await import('../../import/input.ts')
  const { forEachLine } = await import('../../import/text.ts')
  const keys = [...given]
  await forEachLine((await openInput(keysFrom)).text, undefined, (key) => keys.push(key))
  return keys
}

async function sendAudiences<Result>(
  table: string,
  route: string,
  given: string[],
  flags: AudienceFlags,
): Promise<Result> {
  const json = { keys: await listedKeys(given, flags), groups: flags.group }
  return adminJson(flags, 'POST', tablePath(table, route), { json })
}

function reportRevoked({ epoch, notGranted, openGroups }: Revoked): void {
  console.log(`Revoked as of epoch ${epoch}. Holders who should keep access need new grants.`)
  for (const key of notGranted) console.error(`${JSON.stringify(key)} had no grant of its own.`)
  for (const group of openGroups) {
    console.error(`Grants for the group ${group} still work: see \`blindkv group --remove\`.`)
  }
}

interface GroupFlags extends KeyFlags {
  readonly add?: boolean
  readonly remove?: boolean
  readonly delete?: boolean
}

const asksForChange = (flags: GroupFlags): boolean =>
  Boolean(flags.add || flags.remove || flags.delete) || flags.keysFrom !== undefined

async function printKeys(server: ServerFlags, path: string): Promise<void> {
  const { keys } = await adminJson<{ keys: string[] }>(server, 'GET', path)
  process.stdout.write(keys.map((key) => `${key}\n`).join(''))
}

async function listGroups(table: string, flags: GroupFlags): Promise<void> {
  if (asksForChange(flags)) throw new BlindKvError('BAD_USAGE', 'name the group')
  const path = tablePath(table, 'groups')
  const { groups } = await adminJson<{ groups: GroupSummary[] }>(flags, 'GET', path)
  for (const { name, keys } of groups) console.log(`${name}\t${keys}`)
}

function changeGroup(path: string, keys: string[], flags: GroupFlags): Promise<NewEpoch> {
  if (flags.delete && keys.length === 0) return adminJson(flags, 'DELETE', path)
  if (flags.delete || keys.length === 0) {
    throw new BlindKvError('BAD_USAGE', "give either the group's keys or --delete")
  }
  if (flags.add) return adminJson(flags, 'POST', path, { json: { add: keys } })
  if (flags.remove) return adminJson(flags, 'POST', path, { json: { remove: keys } })
  return adminJson(flags, 'PUT', path, { json: { keys } })
}

/** The commands for `grants` tables. */
export function registerGrants(program: Command): void {
  const grant = program
    .command('grant')
    .description('print a token for each row or group of a grants table, in one new epoch')
  addAudienceArguments(grant).action(async (table, keys, flags: AudienceFlags) => {
    const { grants } = await sendAudiences<Granted>(table, 'grants', keys, flags)
    console.log(grants.join('\n'))
  })

  program
    .command('granted')
    .description('list the keys that have a live grant of their own')
    .argument('<table>')
    .addOption(urlOption())
    .addOption(headerOption())
    .action((table: string, flags: ServerFlags) => printKeys(flags, tablePath(table, 'grants')))

  const revoke = program
    .command('revoke')
    .description('start an epoch in which every grant for these rows or groups is dead')
  addAudienceArguments(revoke).action(async (table, keys, flags: AudienceFlags) =>
    reportRevoked(await sendAudiences<Revoked>(table, 'revocations', keys, flags)),
  )

  program
    .command('group')
    .description('set the keys of a group that can be granted as one, or list them, or list groups')
    .argument('<table>')
    .argument('[name]')
    .argument('[key...]')
    .addOption(keysFromOption())
    .option('--add', 'add these keys to the group')
    .addOption(new Option('--remove', 'take these keys out of the group').conflicts('add'))
    .addOption(new Option('--delete', 'delete the group').conflicts(['add', 'remove']))
    .addOption(urlOption())
    .addOption(headerOption())
    .action(async (table: string, name: string | undefined, given: string[], flags: GroupFlags) => {
      if (name === undefined) return listGroups(table, flags)
      // Dots alone would be resolved away in the URL, which would then name the table itself.
      checkGroupName(name)
      const path = tablePath(table, 'groups', name)
      if (given.length === 0 && !asksForChange(flags)) return printKeys(flags, path)
      const { epoch } = await changeGroup(path, await listedKeys(given, flags), flags)
      console.log(`${flags.delete ? 'Deleted' : 'Saved'} the group ${name} as of epoch ${epoch}.`)
    })

  program
    .command('epoch')
    .description("start a grants table's next epoch now, which makes its writes visible")
    .argument('<table>')
    .addOption(urlOption())
    .addOption(headerOption())
    .action(async (table: string, flags: ServerFlags) => {
      const { epoch } = await adminJson<NewEpoch>(flags, 'POST', tablePath(table, 'epochs'))
      console.log(`Started epoch ${epoch}.`)
    })
}
