// Access control sits between the app's keys and values and the engines' own. What it sends is
// the same for every key and every grant, live or dead.
import { BlindKvError, ELEMENT_BYTES, type Manifest, PROOF_BYTES } from '@blindkv/shared'
import { concatBytes, hexToBytes } from '@noble/hashes/utils.js'
import type { Values } from '../engines/index.ts'
import { type Transport, tablePath } from '../http/transport.ts'
import type { LookupOptions } from '../options.ts'
import { padded } from '../padding.ts'
import type { CryptoWorker } from '../worker/crypto-worker.ts'
import type { Reading, Seals } from '../worker/reading.ts'
import { engineKey } from './row-key.ts'

/** What access control has to work with, in one attempt at a lookup. */
interface LookupContext {
  readonly table: string
  readonly manifest: Manifest
  readonly grant: LookupOptions['grant']
  readonly signal: AbortSignal
  readonly transport: Transport
  readonly worker: CryptoWorker
}

interface LocatedRows {
  /** The keys to ask the engine for. */
  readonly locators: Uint8Array[]
  readonly seals?: Seals
  /** Gives the app's values, or throws if they are not the caller's to have. */
  accept(reading: Reading): Values
}

function grantForEach(
  { grant }: LookupContext,
  count: number,
  wanted: number,
): readonly (string | undefined)[] {
  if (!Array.isArray(grant)) return Array(count).fill(grant)
  if (grant.length === wanted) return padded(grant, count, undefined)
  throw new BlindKvError('BAD_GRANT', `${grant.length} grants were given for ${wanted} keys`)
}

async function evaluateKeys(
  { table, transport, worker, signal }: LookupContext,
  publicKey: Uint8Array,
  keys: Uint8Array[],
): Promise<Uint8Array[]> {
  const blindings = await worker.call('blindKeys', keys)
  const { body } = await transport.send({
    path: `${tablePath(table)}/evaluate`,
    body: concatBytes(publicKey, ...blindings.map(({ blinded }) => blinded)),
    maxBytes: keys.length * ELEMENT_BYTES + PROOF_BYTES,
    signal,
  })
  return worker.call('knownRowKeys', blindings, publicKey, body)
}

/** A live grant always finds a row, if only one that says "absent". */
function acceptGranted({ hasRow, values }: Reading): Values {
  const denied = hasRow.flatMap((has, index) => (has ? [] : [index + 1]))
  if (denied.length === 0) return values
  // Positions, not keys: errors end up in logs.
  const which = values.length === 1 ? 'this key' : `key ${denied.join(', ')} of ${values.length}`
  throw new BlindKvError('ACCESS_DENIED', `access denied: no live grant covers ${which}`)
}

const acceptAll = ({ values }: Reading): Values => values

async function locateByMode(
  context: LookupContext,
  keys: Uint8Array[],
  wanted: number,
): Promise<LocatedRows> {
  const { manifest, worker } = context
  const { access } = manifest
  if (access.mode === 'public') return { locators: keys, accept: acceptAll }
  const isKnown = access.mode === 'known-keys'
  const rowKeys = await (isKnown
    ? evaluateKeys(context, hexToBytes(access.publicKey), keys)
    : worker.call('grantedRowKeys', keys, grantForEach(context, keys.length, wanted), access.epoch))
  return {
    locators: keys.map((key, index) => engineKey(key, rowKeys[index])),
    seals: { rowKeys, isPadded: !isKnown },
    accept: isKnown ? acceptAll : acceptGranted,
  }
}

/** Keys after the first `wanted` are padding, and neither their values nor their denial count. */
export async function locateRows(
  context: LookupContext,
  keys: Uint8Array[],
  wanted: number = keys.length,
): Promise<LocatedRows> {
  const rows = await locateByMode(context, keys, wanted)
  const { mode } = context.manifest.access
  const accept = (reading: Reading): Values =>
    rows.accept({
      ...reading,
      hasRow: reading.hasRow.slice(0, wanted),
      values: reading.values.slice(0, wanted),
    })
  if (context.grant === undefined || mode === 'grants') return { ...rows, accept }
  // Whoever gives a grant expects a value that the grant authenticates. The refusal waits for the
  // reply, which shows that the manifest is current, and so the server sees the usual requests.
  const message = `a grant was given, but the access of "${context.table}" is ${mode}`
  const refuse = (): never => {
    throw new BlindKvError('WRONG_ACCESS_MODE', message)
  }
  return { ...rows, accept: refuse }
}
