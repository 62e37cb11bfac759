import { BlindKvError, COLUMNS_PER_PAGE, FORMAT, LONGEST_DICTIONARY_BYTES } from '@blindkv/shared'

/** A query has three bytes for each term and each distinct cell. */
const LIMITS = {
  records: FORMAT.scores.maxPages * COLUMNS_PER_PAGE,
  'distinct words': FORMAT.scores.maxRows / 2,
  'distinct values in its filters': FORMAT.scores.maxRows / 2,
  'bytes of distinct words and values': LONGEST_DICTIONARY_BYTES,
}

export function checkCount(what: keyof typeof LIMITS, count: number): void {
  if (count <= LIMITS[what]) return
  const most = LIMITS[what].toLocaleString('en')
  throw new BlindKvError('TABLE_TOO_LARGE', `a table with an index has at most ${most} ${what}`)
}
