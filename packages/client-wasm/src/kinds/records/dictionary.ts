import { BlindKvError, LONGEST_DICTIONARY_BYTES, type Manifest } from '@blindkv/shared'
import { type Dictionary, dictionarySchema } from '@blindkv/shared/records'
import * as v from 'valibot'
import type { Connection } from '../../connection.ts'
import { type Transport, tablePath } from '../../http/transport.ts'
import { beginStage, type Caller } from '../../progress.ts'
import { SharedWork } from '../../shared-work.ts'

type Named = NonNullable<Manifest['dictionary']>

interface Kept {
  readonly digest: string
  readonly fetching: SharedWork<Dictionary>
  dictionary?: Dictionary
}

/** The latest of each table, by its cache of manifests. */
const kept = new WeakMap<object, Kept>()

/** It is the same for everyone, and is downloaded again only when it changes. */
export async function dictionaryOf(
  connection: Connection,
  caller: Caller,
  named: Named,
): Promise<Dictionary> {
  const table = connection.manifestCache(caller.table)
  const { digest } = named
  if (kept.get(table)?.digest !== digest) kept.set(table, { digest, fetching: new SharedWork() })
  const own = kept.get(table) as Kept
  own.dictionary ??= await own.fetching.join(caller, (signal) =>
    download(connection.transport, caller.table, named, own.fetching.audience, signal),
  )
  return own.dictionary
}

async function download(
  transport: Transport,
  table: string,
  { bytes, digest }: Named,
  audience: Set<Caller>,
  signal: AbortSignal,
): Promise<Dictionary> {
  const stage = beginStage('dictionary', audience)
  const { body } = await transport.send({
    path: `${tablePath(table)}/dictionary/${digest}`,
    maxBytes: bytes,
    signal,
    audience,
    onReceived: (receivedBytes) => stage.advance(receivedBytes / bytes, { receivedBytes }),
  })
  const dictionary = await unpack(body).catch((cause) => {
    throw new BlindKvError('BAD_REPLY', "the table's dictionary is damaged", { cause })
  })
  stage.finish({ receivedBytes: body.length })
  return dictionary
}

/** gzip has a checksum of its own. */
async function unpack(body: Uint8Array): Promise<Dictionary> {
  let length = 0
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(piece, output) {
      length += piece.length
      if (length > LONGEST_DICTIONARY_BYTES) throw new RangeError('it is too long')
      output.enqueue(piece)
    },
  })
  const packed = new Blob([body as Uint8Array<ArrayBuffer>]).stream()
  const json = packed.pipeThrough(new DecompressionStream('gzip')).pipeThrough(bounded)
  return v.parse(dictionarySchema, await new Response(json).json())
}
