import { BlindKvError } from '@blindkv/shared'
import { withDeadline } from '../../cancellation.ts'
import type { Excerpt, ExcerptOptions } from './types.ts'

/** An import shows no progress, so this must be enough for the slowest link. */
const LONGEST_LOAD_MILLISECONDS = 120_000

/** The stemmers are large, so they are a file of their own that lookups alone never load. */
export function loadRecords(...signals: AbortSignal[]): Promise<typeof import('./records.ts')> {
  return withDeadline('loading records.js', LONGEST_LOAD_MILLISECONDS, signals, () =>
    import('./records.ts').catch((cause) => {
      const advice = 'serve it beside index.js. A service worker cannot load it'
      throw new BlindKvError('NETWORK_ERROR', `records.js did not load: ${advice}`, { cause })
    }),
  )
}

/** The stretch of a text that best shows why it matches the words. */
export async function excerpt(
  text: string,
  words: string,
  options: ExcerptOptions = {},
): Promise<Excerpt> {
  return (await loadRecords()).excerpt(text, words, options)
}
