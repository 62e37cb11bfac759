import { type Command, Option } from 'commander'
import { headerOption, type ServerFlags, urlOption } from '../options.ts'
import { rowJson } from '../printing.ts'

const ABSENT = 1

interface GetFlags extends ServerFlags {
  readonly grant?: string[]
  readonly json?: boolean
  readonly raw?: boolean
}

export function registerGet(program: Command): void {
  program
    .command('get')
    .description('look keys up privately; exits 0 if all are found, 1 if any is absent, 2 on error')
    .argument('<table>')
    .argument('<key...>', 'put -- before keys that start with a hyphen')
    .addOption(urlOption())
    .addOption(headerOption())
    .option(
      '--grant <grant>',
      'from `blindkv grant`: one for all keys, or one for each',
      (grant: string, earlier: string[] = []) => [...earlier, grant],
    )
    .option('--json', 'print {"key", "value"} lines, with null for an absent key')
    .addOption(new Option('--raw', 'print no line break after a value').conflicts('json'))
    .action(get)
}

async function get(table: string, keys: string[], flags: GetFlags): Promise<void> {
  const { connect } = await import('@blindkv/client-wasm')
  const client = await connect(flags.url, { headers: flags.header })
  const grant = flags.grant?.length === 1 ? flags.grant[0] : flags.grant
  const values = await client
    .table(table)
    .getMany(keys, { grant })
    .finally(() => client.close())
  if (values.includes(undefined)) process.exitCode = ABSENT
  for (const [index, value] of values.entries()) {
    if (flags.json) {
      process.stdout.write(rowJson(keys[index], value))
      continue
    }
    if (value) process.stdout.write(value)
    else console.error(`blindkv: ${JSON.stringify(keys[index])} is absent`)
    // Among several keys, an absent one keeps its line.
    if (!flags.raw && (value || keys.length > 1)) process.stdout.write('\n')
  }
}
