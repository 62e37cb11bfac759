// One lookup, from keys to values. Every branch before `decrypt` turns on what the server said in
// the clear, and nothing after it sends a request or changes state.
import {
  BlindKvError,
  type ErrorCode,
  keyBytes,
  maxKeysPerLookup,
  replyBytes,
} from '@blindkv/shared'
import { locateRows } from './access/index.ts'
import { type Body, bodyBytes, copyIfSmall } from './body.ts'
import type { Connection } from './connection.ts'
import { serverMilliseconds } from './http/response.ts'
import { type Transport, tablePath } from './http/transport.ts'
import type { NamedManifest } from './manifest-cache.ts'
import type { LookupOptions } from './options.ts'
import { beginStage, type Caller, duringStage } from './progress.ts'
import type { Values } from './values.ts'

/** How often one call starts again for each cause. The second costs an upload each time. */
const RECOVERIES: Partial<Record<ErrorCode, number>> = {
  STALE_MANIFEST: 5,
  UNKNOWN_EVALUATION_KEYS: 2,
}

function hasCode(error: unknown, code: ErrorCode): boolean {
  return error instanceof BlindKvError && error.code === code
}

/** Does all that a lookup needs and that does not depend on its key. */
export async function warmUp(connection: Connection, caller: Caller): Promise<void> {
  const { manifest } = await connection.begin(caller)
  const { key, counted } = await connection.keyRings[manifest.layout.preset].take(0, caller)
  await Promise.all([connection.worker.call('prepareQuery', key), counted])
}

export async function lookUp(
  connection: Connection,
  caller: Caller,
  keys: readonly string[],
  options: LookupOptions,
): Promise<Values> {
  const recoveries = { ...RECOVERIES }
  while (true) {
    const named = await connection.begin(caller)
    let read: () => Promise<Values>
    try {
      read = await ask(connection, caller, named, keys, options)
    } catch (error) {
      if (hasCode(error, 'STALE_MANIFEST')) connection.manifestCache(caller.table).discard(named)
      if (!(error instanceof BlindKvError)) throw error
      const left = recoveries[error.code]
      if (!left) throw error
      recoveries[error.code] = left - 1
      continue
    }
    return duringStage('decrypt', [caller], read)
  }
}

/** Sends the queries and receives the replies. Returns the step that decrypts them. */
async function ask(
  { transport, worker, keyRings }: Connection,
  caller: Caller,
  { id: manifestId, manifest }: NamedManifest,
  keys: readonly string[],
  { grant }: LookupOptions,
): Promise<() => Promise<Values>> {
  const { table, signal } = caller
  const { layout, ignoreCase } = manifest
  const limit = maxKeysPerLookup(layout)
  if (keys.length > limit) {
    const message = `"${table}" takes at most ${limit} keys in one lookup, not ${keys.length}`
    throw new BlindKvError('TOO_MANY_KEYS', message)
  }
  const keyRing = keyRings[layout.preset]
  const [{ key, keyId, counted }, rows] = await Promise.all([
    keyRing.take(keys.length, caller),
    locateRows(
      { table, manifest, grant, signal, transport, worker },
      keys.map((text) => keyBytes(text, ignoreCase)),
    ),
  ])
  signal.throwIfAborted()
  const question = { key, layout, locators: rows.locators }
  const request = await duringStage('encrypt', [caller], () =>
    worker.call('encrypt', question, { manifestId, keyId }),
  )
  worker.prepareQuery(key)
  try {
    const expectedBytes = keys.length * replyBytes(layout)
    const [replies] = await Promise.all([
      exchange(transport, caller, request, expectedBytes),
      counted,
    ])
    return async () => rows.open(await worker.call('decrypt', question, request, replies))
  } catch (error) {
    if (hasCode(error, 'UNKNOWN_EVALUATION_KEYS')) await keyRing.discard(keyId, signal)
    throw error
  }
}

async function exchange(
  transport: Transport,
  caller: Caller,
  request: Body,
  expectedBytes: number,
): Promise<Uint8Array> {
  const stage = beginStage('request', [caller])
  const sentBytes = bodyBytes(request)
  const { body, headers } = await transport.send({
    path: `${tablePath(caller.table)}/lookup`,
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
