// One lookup, from keys to values. Every branch before `decrypt` turns on what the server said in
// the clear, and nothing after it sends a request or changes what a later one holds.
import { BlindKvError, type Manifest, maxKeysPerLookup, replyBytes } from '@blindkv/shared'
import { locateRows } from './access/index.ts'
import { type Body, bodyBytes, copyIfSmall } from './body.ts'
import type { Connection } from './connection.ts'
import type { Values } from './engines/index.ts'
import { serverMilliseconds } from './http/response.ts'
import { type Transport, tablePath } from './http/transport.ts'
import { layoutOf, type NamedManifest } from './manifest-cache.ts'
import type { LookupOptions } from './options.ts'
import { beginStage, type Caller, duringStage } from './progress.ts'
import { withManifest } from './recovery.ts'

/** What a call asks for. */
export interface Lookup {
  readonly part: string
  /** How many of the keys are the app's, if padding follows them. */
  readonly wanted?: number
  /** Asked again for each manifest, since the table may have been replaced. It may refuse one. */
  keysFor(manifest: Manifest): Promise<Uint8Array[]>
}

/** Does all that a lookup needs and that does not depend on its key. */
export function warmUp(connection: Connection, caller: Caller, part: string): Promise<void> {
  return withManifest(connection, caller, part, async ({ manifest }) => {
    const { preset } = layoutOf(manifest, part)
    const { key, counted } = await connection.keyRings[preset].take(0, caller)
    await Promise.all([connection.worker.call('prepareQuery', key), counted])
  })
}

export async function lookUp(
  connection: Connection,
  caller: Caller,
  lookup: Lookup,
  options: LookupOptions,
): Promise<Values> {
  const read = await withManifest(connection, caller, lookup.part, (named) =>
    ask(connection, caller, named, lookup, options),
  )
  return duringStage('decrypt', [caller], read)
}

/** Sends the queries and receives the replies. Returns the step that decrypts them. */
export async function ask(
  { transport, worker, keyRings }: Connection,
  caller: Caller,
  { manifest, idFor }: NamedManifest,
  { part, wanted, keysFor }: Lookup,
  { grant }: LookupOptions,
): Promise<() => Promise<Values>> {
  const { table, signal } = caller
  const keys = await keysFor(manifest)
  const layout = layoutOf(manifest, part)
  const limit = maxKeysPerLookup(layout)
  if (keys.length > limit) {
    const message = `"${table}" takes at most ${limit} keys in one lookup, not ${keys.length}`
    throw new BlindKvError('TOO_MANY_KEYS', message)
  }
  const keyRing = keyRings[layout.preset]
  const [{ key, keyId, counted, badReplies }, rows] = await Promise.all([
    keyRing.take(keys.length, caller),
    locateRows({ table, manifest, grant, signal, transport, worker }, keys, wanted),
  ])
  signal.throwIfAborted()
  const question = { key, layout, locators: rows.locators }
  const request = await duringStage('encrypt', [caller], () =>
    worker.call('encrypt', question, { manifestId: idFor(part), keyId }),
  )
  worker.prepareQuery(key)
  try {
    const expectedBytes = replyBytes(layout, keys.length)
    const [replies] = await Promise.all([
      exchange(transport, caller, part, request, expectedBytes),
      counted,
    ])
    return async () => {
      const decrypting = worker.call('decrypt', question, request, replies, rows.seals)
      const [reading] = await Promise.all([decrypting, badReplies.admit(decrypting, signal)])
      return rows.accept(reading)
    }
  } catch (error) {
    const areKeysLost = error instanceof BlindKvError && error.code === 'UNKNOWN_EVALUATION_KEYS'
    if (areKeysLost) await keyRing.discard(keyId, signal)
    throw error
  }
}

async function exchange(
  transport: Transport,
  caller: Caller,
  part: string,
  request: Body,
  expectedBytes: number,
): Promise<Uint8Array> {
  const stage = beginStage('request', [caller])
  const query = part === 'rows' ? '' : `?part=${encodeURIComponent(part)}`
  const sentBytes = bodyBytes(request)
  const { body, headers } = await transport.send({
    path: `${tablePath(caller.table)}/lookup${query}`,
    body: request,
    maxBytes: expectedBytes,
    signal: caller.signal,
    onReceived: (receivedBytes) =>
      stage.advance(receivedBytes / expectedBytes, { sentBytes, receivedBytes }),
  })
  if (body.length !== expectedBytes) {
    throw new BlindKvError('BAD_REPLY', `the reply has ${body.length} bytes, not ${expectedBytes}`)
  }
  const [sent, received] = await Promise.all(
    caller.listeners.length > 0 ? [copyIfSmall(request), copyIfSmall(body)] : [],
  )
  stage.finish({
    sentBytes,
    receivedBytes: body.length,
    sent,
    received,
    serverMilliseconds: serverMilliseconds(headers),
  })
  return body
}
