import type { Layout, Manifest, RecordsKind } from '@blindkv/shared'
import { queryBytes, replyBytes } from '@blindkv/shared'
import { listNames } from '../import/columns.ts'
import { typeNameOf } from '../import/filter-types.ts'
import { quote } from '../import/text.ts'
import { formatBytes } from './printing.ts'

export type Fact = readonly [label: string, text: string]

/** The SDK's, if a call names none. */
const USUAL_LIMIT = 10

function traffic(scores: Layout, summaries: Layout): string {
  const up = queryBytes(scores) + USUAL_LIMIT * queryBytes(summaries)
  const down = replyBytes(scores) + replyBytes(summaries, USUAL_LIMIT)
  return `${formatBytes(up)} up, ${formatBytes(down)} down, for ${USUAL_LIMIT} results`
}

function settingFacts({ values, search, filters, show }: RecordsKind): Fact[] {
  const facts: Fact[] = []
  if (search) {
    const columns =
      values === 'files' && !search.columns.length ? ['title', 'body'] : search.columns
    const stems = search.language === 'none' ? 'with no stemming' : `stemmed as ${search.language}`
    facts.push(['Words', `of ${listNames(columns) || 'every column'}, ${stems}`])
  }
  const typed = filters.map((field) => `${quote(field.column)} as ${typeNameOf(field)}`)
  if (typed.length > 0) facts.push(['Filters', typed.join(', ')])
  const shown = show.length > 0 ? `its key and ${listNames(show)}` : 'only its key (see --show)'
  return [...facts, ['Results', `each has ${shown}`]]
}

/** What was indexed and, given the table's manifest, what a question costs. */
export function indexFacts(kind: RecordsKind, manifest?: Manifest): Fact[] {
  const facts = settingFacts(kind)
  if (!manifest?.dictionary) return facts
  const { ranks, matches, summaries } = manifest.parts
  if (ranks) facts.push(['Search', traffic(ranks, summaries)])
  if (matches) facts.push(['Find', traffic(matches, summaries)])
  const size = formatBytes(manifest.dictionary.bytes)
  return [...facts, ['', `each client also downloads a dictionary of ${size}, once for each build`]]
}
