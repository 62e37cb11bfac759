import { evaluationKeyBytes, queryBytes, replyBytes } from '@blindkv/shared'
import type { ImportReport } from '../import/stage-file.ts'
import type { Format } from '../import/types.ts'
import type { AccessMode } from '../store/types.ts'
import type { LookupCost } from './targets/target.ts'
import { counted, formatBytes, formatCount } from './units.ts'

const ACCESS: Readonly<Record<AccessMode, string>> = {
  public: 'public: anyone who can guess a key can read its row (see --access)',
  'known-keys': 'known-keys: each guess at a key needs the server, which limits their rate',
  grants: 'grants: a row opens only with a token from `blindkv grant`',
}

/** What was stored, and what a lookup will cost. */
export function importSummary(
  table: string,
  format: Format,
  { info, notes, skipped }: ImportReport,
  { layout, memoryBytes, lookupMilliseconds }: LookupCost,
): string {
  const up = formatBytes(queryBytes(layout))
  const down = formatBytes(replyBytes(layout))
  const time = formatCount(Math.max(1, Number(lookupMilliseconds.toPrecision(2))))
  const facts = [
    ['Read', [`as ${format}`, ...notes].join('; ')],
    ...[...skipped].map(([what, count]) => ['Skipped', `${what}: ${formatCount(count)}`]),
    ['Keys', info.ignoreCase ? 'letter case is ignored' : 'letter case matters'],
    ['Engine', `${info.engine}, in ${formatBytes(memoryBytes)} of memory`],
    ['Lookup', `${up} up, ${down} down, and roughly ${time} ms on one server thread`],
    ['Set-up', `each client uploads ${formatBytes(evaluationKeyBytes(layout.preset))} once`],
    ['Access', ACCESS[info.access]],
  ]
  return [
    `Stored ${counted(info.rows, 'row')} (${formatBytes(info.valueBytes)} of values) in ${table}.`,
    ...facts.map(([label, text]) => `  ${label.padEnd(8)} ${text}`),
  ].join('\n')
}
