/** From a file's bytes to its text. */
import { createReadStream } from 'node:fs'
import { pipeline } from 'node:stream'
import { createGunzip } from 'node:zlib'
import { BlindKvError } from '@blindkv/shared'
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding.js'
import { refuseErrorPage } from './error-page.ts'
import type { Input } from './types.ts'

const PIECE_BYTES = 2 ** 18
const START_LENGTH = 2 ** 16
const GZIP_MAGIC = Buffer.of(0x1f, 0x8b)
const WORKBOOKS = ['xlsx', 'xlsm', 'xltx', 'ods', 'cfb']

export interface InputOptions {
  readonly encoding?: string
  /** If it is known. A million small files should not each get a large buffer. */
  readonly size?: number
  /** Called with the size of each piece, before unzipping. */
  readonly onBytes?: (bytes: number) => void
}

interface Peeked<Piece> {
  readonly head: Piece[]
  readonly all: AsyncIterable<Piece>
  readonly complete: boolean
}

/** The first pieces of a stream, at least `length` long if there is that much, and all of it. */
async function peek<Piece extends { length: number }>(
  stream: AsyncIterable<Piece>,
  length: number,
): Promise<Peeked<Piece>> {
  const iterator = stream[Symbol.asyncIterator]()
  const head: Piece[] = []
  let complete = false
  for (let seen = 0; seen < length && !complete;) {
    const next = await iterator.next()
    if (next.done) complete = true
    else seen += head[head.push(next.value) - 1].length
  }
  async function* all(): AsyncGenerator<Piece> {
    yield* head
    if (!complete) yield* { [Symbol.asyncIterator]: () => iterator }
  }
  return { head, all: all(), complete }
}

export async function* readBytes(file: string, options: InputOptions): AsyncGenerator<Buffer> {
  const highWaterMark = Math.min(options.size || PIECE_BYTES, PIECE_BYTES)
  const stream = file === '-' ? process.stdin : createReadStream(file, { highWaterMark })
  for await (const piece of stream) {
    options.onBytes?.(piece.length)
    yield piece
  }
}

async function unzipped(bytes: AsyncIterable<Buffer>): Promise<AsyncIterable<Buffer>> {
  const { head, all } = await peek(bytes, GZIP_MAGIC.length)
  if (!Buffer.concat(head, GZIP_MAGIC.length).equals(GZIP_MAGIC)) return all
  // An error anywhere in the pipeline reaches whoever reads its end.
  return pipeline(all, createGunzip({ chunkSize: PIECE_BYTES }), () => {})
}

export const nameOf = (file: string): string => (file === '-' ? 'standard input' : file)

export function unreadable(file: string, cause: NodeJS.ErrnoException): BlindKvError {
  const reason = cause.code?.startsWith('Z_')
    ? `its gzip data is damaged or cut off (${cause.message})`
    : cause.message
  return new BlindKvError('BAD_FILE', `cannot read ${nameOf(file)}: ${reason}`, { cause })
}

/** Throws if the bytes start a known kind of file. Text can look like one, so ask only in doubt. */
async function refuseByType(start: Buffer): Promise<void> {
  const { fileTypeFromBuffer } = await import('file-type')
  const type = getBOMEncoding(start) ? undefined : await fileTypeFromBuffer(start).catch(() => {})
  if (!type) return
  throw new Error(
    WORKBOOKS.includes(type.ext)
      ? `it is a workbook (${type.ext === 'cfb' ? 'xls' : type.ext}): save one sheet as CSV`
      : `it is a ${type.ext} file: unpack it, or export its rows as CSV or JSON`,
  )
}

function notText(encoding: string, likely: string): Error {
  return new Error(
    `it is not ${encoding} text. Save it as UTF-8, or name its encoding, such as --encoding ${likely}`,
  )
}

async function* decoded(file: string, options: InputOptions): AsyncGenerator<string> {
  const { head, all } = await peek(await unzipped(readBytes(file, options)), START_LENGTH)
  const start = Buffer.concat(head)
  const encoding = getBOMEncoding(start) ?? options.encoding ?? 'UTF-8'
  const decoder = new TextDecoder(encoding, { fatal: true })
  const firstNul = decoder.encoding.startsWith('utf-16') ? -1 : start.indexOf(0)
  if (firstNul >= 0) await refuseByType(start)
  // UTF-16 without a byte-order mark is valid UTF-8, with a NUL beside each letter.
  if (firstNul === 0 || firstNul === 1) throw notText(encoding, firstNul ? 'utf-16le' : 'utf-16be')
  try {
    for await (const bytes of all) yield decoder.decode(bytes, { stream: true })
    yield decoder.decode()
  } catch (error) {
    if (!(error instanceof TypeError)) throw error
    await refuseByType(start)
    throw notText(encoding, 'windows-1252')
  }
}

async function* readText(file: string, options: InputOptions): AsyncGenerator<string> {
  let held = ''
  try {
    for await (const piece of decoded(file, options)) {
      const text = held + piece
      held = text.endsWith('\r') ? '\r' : ''
      yield held ? text.slice(0, -1) : text
    }
  } catch (error) {
    throw unreadable(file, error as Error)
  }
  yield held
}

/** The text of a file, or with `-` of standard input, unzipped if it is gzip. */
export async function openInput(file: string, options: InputOptions = {}): Promise<Input> {
  const { head, all, complete } = await peek(readText(file, options), START_LENGTH)
  const input = { file, start: head.join(''), isShort: complete, text: all }
  refuseErrorPage(nameOf(file), input)
  return input
}
