// When a call starts again. Every cause is something that the server said in the clear.
import { BlindKvError, type ErrorCode, longestHoldSeconds } from '@blindkv/shared'
import type { Connection } from './connection.ts'
import type { NamedManifest } from './manifest-cache.ts'
import type { Caller } from './progress.ts'

const MOST_STALE_RETRIES = 8
/** Each costs an upload. */
const MOST_LOST_KEY_RETRIES = 2

/** These follow from a manifest that the server has had no chance to call stale. */
const REFUSALS: readonly ErrorCode[] = ['TOO_MANY_KEYS', 'WRONG_KIND', 'BAD_EVALUATION_KEYS']

/** A second stale manifest means that builds pass faster than a round trip. */
function holdSeconds(staleRetries: number, part: string): number {
  return staleRetries < 2
    ? 0
    : Math.min(2 ** (staleRetries - 1), longestHoldSeconds(part === 'rows'))
}

/** Runs `attempt` with the table's manifest, and again where a newer one or new keys may help. */
export async function withManifest<Result>(
  connection: Connection,
  caller: Caller,
  part: string,
  attempt: (named: NamedManifest) => Promise<Result>,
): Promise<Result> {
  const cache = connection.manifestCache(caller.table)
  const earlierFetches = cache.fetches
  let staleRetries = 0
  let lostKeyRetries = 0
  while (true) {
    const named = await connection.begin(caller, holdSeconds(staleRetries, part))
    try {
      return await attempt(named)
    } catch (error) {
      if (!(error instanceof BlindKvError)) throw error
      if (error.code === 'STALE_MANIFEST') {
        cache.discard(named)
        if (++staleRetries > MOST_STALE_RETRIES) throw error
      } else if (error.code === 'UNKNOWN_EVALUATION_KEYS') {
        if (++lostKeyRetries > MOST_LOST_KEY_RETRIES) throw error
      } else if (REFUSALS.includes(error.code) && named.fetchNumber <= earlierFetches) {
        cache.discard(named)
      } else throw error
    }
    // An upload may take longer than any hold, so keys that are due go first.
    const layout = named.manifest.parts[part]
    if (layout && holdSeconds(staleRetries, part) > 0) {
      await connection.keyRings[layout.preset].take(0, caller)
    }
  }
}
