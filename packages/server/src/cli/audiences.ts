// What the commands for `grants` tables share.
import { type Command, Option } from 'commander'
import { adminRequest, tablePath } from './admin-client.ts'
import { urlOption } from './options.ts'
import { another } from './reading-options.ts'

export interface KeyFlags {
  readonly url: string
  readonly keysFrom?: string
}

export interface AudienceFlags extends KeyFlags {
  readonly group?: string[]
}

export function keysFromOption(): Option {
  return new Option('--keys-from <file>', 'more keys, one a line; - for standard input')
}

export function addAudienceArguments(command: Command): Command {
  return command
    .argument('<table>')
    .argument('[key...]')
    .addOption(keysFromOption())
    .option('--group <name>', 'a group made with `blindkv group`; may be repeated', another)
    .addOption(urlOption())
}

export async function listedKeys(given: string[], { keysFrom }: KeyFlags): Promise<string[]> {
  if (keysFrom === undefined) return given
  const { openInput } = await import('../import/input.ts')
  const { forEachLine } = await import('../import/text.ts')
  const keys = [...given]
  await forEachLine((await openInput(keysFrom)).text, undefined, (key) => keys.push(key))
  return keys
}

/** Calls an admin route below a table. */
export async function tableRequest<Result>(
  url: string,
  method: string,
  [table, ...steps]: string[],
  json?: unknown,
): Promise<Result> {
  const route = [tablePath(table), ...steps.map(encodeURIComponent)].join('/')
  return (await adminRequest(url, method, route, { json })).json() as Promise<Result>
}

export async function sendAudiences<Result>(
  table: string,
  route: string,
  given: string[],
  flags: AudienceFlags,
): Promise<Result> {
  const keys = await listedKeys(given, flags)
  return tableRequest(flags.url, 'POST', [table, route], { keys, groups: flags.group })
}
