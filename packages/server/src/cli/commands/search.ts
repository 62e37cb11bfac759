import type { Summary, Where } from '@blindkv/client-wasm'
import { BlindKvError, MAX_KEYS_PER_LOOKUP } from '@blindkv/shared'
import type { Command } from 'commander'
import { headerOption, integer, type ServerFlags, urlOption } from '../options.ts'
import { counted } from '../printing.ts'

const NO_MATCH = 1

interface SearchFlags extends ServerFlags {
  readonly where?: Where
  readonly limit?: number
  readonly offset?: number
  readonly prefix?: boolean
  readonly json?: boolean
}

/** Its errors quote nothing, as commander's would: they may end up in a log. */
function parseWhere(text: string, earlier: Where | undefined): Where {
  if (earlier !== undefined) {
    throw new BlindKvError('BAD_USAGE', 'give --where once, with every column in it')
  }
  try {
    return JSON.parse(text)
  } catch {
    const example = `'{"year": {"gte": 2000}}'`
    throw new BlindKvError('BAD_WHERE', `--where is not JSON. Write it as in ${example}`)
  }
}

export function registerSearch(program: Command): void {
  program
    .command('search')
    .description('search or filter privately; exits 0 if anything matches, 1 if not, 2 on error')
    .argument('<table>')
    .argument('[words...]', 'with none, records are counted and listed in the order of their keys')
    .addOption(urlOption())
    .addOption(headerOption())
    .option('--where <json>', 'conditions on --filter columns: {"year": {"gte": 2000}}', parseWhere)
    .option('--limit <n>', 'the most results (default: 10)', integer(0, MAX_KEYS_PER_LOOKUP))
    .option('--offset <n>', 'without words: records to skip', integer(0, Number.MAX_SAFE_INTEGER))
    .option('--prefix', 'the last word also matches those that begin with it')
    .option('--json', 'print {"hits"}, or without words {"count", "rows"}')
    .action(search)
}

/** Flags that the chosen call would ignore, or that would read as "nothing matches". */
function misuseOf(hasWords: boolean, { offset, prefix, limit }: SearchFlags): string | undefined {
  if (!hasWords) return prefix ? '--prefix needs words' : undefined
  if (offset !== undefined) return '--offset works only without words: raise --limit instead'
  return limit === 0 ? '--limit 0 counts records, which works only without words' : undefined
}

/** A key is quoted only if it could break its line, or be taken for a quoted one. */
function lineOf({ key, fields }: Summary): string {
  return `${/^"|\p{Cc}/u.test(key) ? JSON.stringify(key) : key}\t${JSON.stringify(fields)}\n`
}

async function search(name: string, words: string[], flags: SearchFlags): Promise<void> {
  const misuse = misuseOf(words.length > 0, flags)
  if (misuse) throw new BlindKvError('BAD_USAGE', misuse)
  const { connect } = await import('@blindkv/client-wasm')
  const client = await connect(flags.url, { headers: flags.header })
  const { where, limit, offset, prefix } = flags
  const table = client.table(name)
  const asked =
    words.length > 0
      ? table.search(words.join(' '), { where, limit, prefix }).then((hits) => ({ hits }))
      : table.find({ where, limit, offset })
  const result = await asked.finally(() => client.close())

  const [count, rows] =
    'hits' in result ? [result.hits.length, result.hits] : [result.count, result.rows]
  if (count === 0) process.exitCode = NO_MATCH
  if (flags.json) return console.log(JSON.stringify(result))
  process.stdout.write(rows.map(lineOf).join(''))
  if (count === 0) console.error('blindkv: nothing matches')
  else if ('count' in result) console.error(`blindkv: ${counted(count, 'matching record')}`)
}
