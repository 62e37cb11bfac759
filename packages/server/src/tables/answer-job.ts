import type { BlindKvError, PresetName } from '@blindkv/shared'
import type { Pool } from '../addon/pool.ts'
import type { Handle, Lookup } from '../addon/types.ts'
import { codedError } from '../errors.ts'
import type { PendingLookup } from '../lookups/answerer.ts'
import type { KeyCache } from '../lookups/key-cache.ts'

interface Answered {
  /** What the lookups without a pin have seen. */
  readonly version: number
  readonly outcomes: (Uint8Array | BlindKvError)[]
}

/** Takes lookups, with their clients' keys, through one call of the addon. Each fails alone. */
export async function answerJob(
  { pool, keys }: { pool: Pool; keys: KeyCache },
  preset: PresetName,
  table: Handle,
  lookups: readonly PendingLookup[],
): Promise<Answered> {
  const addon = pool.addon(preset)
  const held = await Promise.all(
    lookups.map(({ keyId }) => keys.retain(preset, keyId).catch(codedError)),
  )
  const calls: Lookup[] = []
  const cleanUps: (() => void)[] = []
  for (const [index, { queries, signal, pin }] of lookups.entries()) {
    const resource = held[index]
    if (resource instanceof Error) continue
    const ticket = addon.openTicket()
    const abandon = (): void => addon.release(ticket)
    if (signal.aborted) abandon()
    signal.addEventListener('abort', abandon)
    calls.push({ keys: resource.handle, queries, ticket, pin: pin?.handle })
    cleanUps.push(() => {
      signal.removeEventListener('abort', abandon)
      if (!signal.aborted) abandon()
      resource.release()
    })
  }
  try {
    const moved = new Set(calls.map(({ queries }) => queries.buffer as ArrayBuffer))
    const { version, outcomes } = await pool.callFor(preset, 'answer', [table, calls], moved)
    const answered = outcomes.map(({ replies, error }) => replies ?? codedError(error)).values()
    return {
      version,
      outcomes: held.map((entry) =>
        entry instanceof Error ? entry : (answered.next().value as never),
      ),
    }
  } finally {
    for (const cleanUp of cleanUps) cleanUp()
  }
}
