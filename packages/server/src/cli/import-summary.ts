import { isUtf8 } from 'node:buffer'
import { type AccessMode, evaluationKeyBytes, queryBytes, replyBytes } from '@blindkv/shared'
import type { Snapshot } from '../disk/snapshot.ts'
import type { Account } from '../import/reading.ts'
import type { Staged } from '../import/stage.ts'
import { quote } from '../import/text.ts'
import type { Format } from '../import/types.ts'
import { bufferOf, decodeRows, type Row } from '../rows/chunk.ts'
import { type Fact, indexFacts } from './index-summary.ts'
import { counted, formatBytes, formatCount } from './printing.ts'
import type { Imported } from './targets/target.ts'

const ACCESS: Readonly<Record<AccessMode, string>> = {
  public: 'public: anyone who can guess a key can read its row (see --access)',
  'known-keys': 'known-keys: each guess at a key needs the server, which limits their rate',
  grants: 'grants: a row opens only with a token from `blindkv grant`',
}
const INDEXED_ACCESS = 'public: through the index, anyone can list every key and read its row'
/** A shorter value fits in the smallest reply. */
const SHORTEST_OUTLIER = 4096
const OUTLIER_RATIO = 10

interface NotableRows {
  readonly first?: Row
  /** The longest, if it is far longer than the others are on average. */
  readonly outlier?: Row
}

interface Outcome {
  readonly table: string
  readonly format: Format
  readonly staged: Staged
  readonly rows: NotableRows
  /** What `--force` allowed. */
  readonly losses: readonly string[]
  readonly cost: Imported
}

function findRow(snapshot: Snapshot, fits: (row: Row) => boolean): Row | undefined {
  for (const chunk of snapshot.chunks()) {
    for (const row of decodeRows(chunk)) if (fits(row)) return row
  }
}

export function notableRows(snapshot: Snapshot): NotableRows {
  const { rows, valueBytes } = snapshot.info
  const [longest] = snapshot.lengths().at(-1) ?? [0]
  const others = (valueBytes - longest) / (rows - 1)
  const isOutlier = longest >= SHORTEST_OUTLIER && longest > OUTLIER_RATIO * others
  return {
    first: findRow(snapshot, () => true),
    outlier: isOutlier ? findRow(snapshot, ({ value }) => value?.length === longest) : undefined,
  }
}

const keyOf = ({ key }: Row): string => quote(bufferOf(key).toString())

function shownValue({ value = new Uint8Array() }: Row): string {
  if (value.length === 0) return 'an empty value'
  if (!isUtf8(value)) return `${formatBytes(value.length)} of binary data`
  const text = bufferOf(value).toString()
  // JSON reads better without a second layer of escapes.
  if (!/^[[{]/.test(text) || /\p{Cc}/u.test(text)) return quote(text, 120)
  return text.length > 120 ? `${text.slice(0, 120)}…` : text
}

export function formatFacts(facts: readonly Fact[]): string[] {
  return facts.map(([label, text]) => `  ${label.padEnd(8)} ${text}`)
}

/** What became of every line. */
export function accountFacts(format: Format, account: Account): Fact[] {
  const { files, lines, rows, notes, skipped } = account
  const within = [lines > 0 && counted(lines, 'line'), files > 1 && counted(files, 'file')]
  const read = [counted(rows, 'row'), ...within.filter(Boolean)].join(' in ')
  return [
    ['Read', `${read}, as ${format}`],
    ...[...notes].map((note): Fact => ['', note]),
    ...[...skipped].map(([what, { count, examples }]): Fact => {
      const more = count > examples.length ? ', …' : ''
      return ['Skipped', `${what} (${formatCount(count)}): ${examples.join(', ')}${more}`]
    }),
  ]
}

function costFacts({ staged, rows: { outlier }, cost }: Outcome): Fact[] {
  const { layout, lookupMilliseconds } = cost
  const [up, down] = [queryBytes(layout), replyBytes(layout)]
  const time = formatCount(Math.max(1, Number(lookupMilliseconds.toPrecision(2))))
  const traffic = `${formatBytes(up)} up, ${formatBytes(down)} down`
  const facts: Fact[] = [['Lookup', `${traffic}, and roughly ${time} ms on one server thread`]]
  if (outlier) {
    const place = staged.placeOf(outlier.key)
    const row = `${keyOf(outlier)}${place ? ` (${place})` : ''}`
    const size = formatBytes(outlier.value?.length ?? 0)
    facts.push(['', `every reply is sized for ${row}, whose ${size} are far above the average`])
  }
  const whole = staged.keyBytes + staged.info.valueBytes
  if (staged.info.access === 'public' && staged.info.rows > 0 && whole < up + down) {
    facts.push([
      '',
      `sending the whole table (${formatBytes(whole)}) costs less, and is as private`,
    ])
  }
  return facts
}

/** What was stored, and what a lookup will cost. */
export function importSummary(outcome: Outcome): string {
  const { table, format, staged, rows, losses, cost } = outcome
  const { info } = staged
  const facts: Fact[] = [
    ...accountFacts(format, staged),
    ...(rows.first
      ? [['Example', `${keyOf(rows.first)} has ${shownValue(rows.first)}`] as const]
      : []),
    ...losses.map((loss): Fact => ['Forced', loss]),
    ['Keys', info.ignoreCase ? 'letter case is ignored' : 'letter case matters'],
    ['Engine', `${info.engine}, in ${formatBytes(cost.memoryBytes)} of memory`],
    ...costFacts(outcome),
    ...(info.kind.name === 'records' ? indexFacts(info.kind, cost.manifest) : []),
    ['Set-up', `each client uploads ${formatBytes(evaluationKeyBytes(cost.layout.preset))} once`],
    ['Access', info.kind.name === 'records' ? INDEXED_ACCESS : ACCESS[info.access]],
  ]
  return [
    `Stored ${counted(info.rows, 'row')} (${formatBytes(info.valueBytes)} of values) in ${table}.`,
    ...formatFacts(facts),
  ].join('\n')
}
