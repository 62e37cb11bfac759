import { createReadStream } from 'node:fs'
import { stat } from 'node:fs/promises'
import { pipeline } from 'node:stream'
import { TextDecoder } from 'node:util'
import { createGunzip } from 'node:zlib'
import { BlindKvError } from '@blindkv/shared'
import { peek } from './text.ts'

const PIECE_BYTES = 2 ** 18
const GZIP_MAGIC = Buffer.of(0x1f, 0x8b)

export interface InputOptions {
  readonly encoding?: string
  /** Bytes read so far, and the file's size if that is known. Both are before unzipping. */
  readonly onProgress?: (bytes: number, total: number | undefined) => void
}

async function* readBytes(file: string, options: InputOptions): AsyncGenerator<Buffer> {
  const total = file === '-' ? undefined : (await stat(file)).size || undefined
  const stream =
    file === '-' ? process.stdin : createReadStream(file, { highWaterMark: PIECE_BYTES })
  let bytes = 0
  for await (const piece of stream) {
    bytes += piece.length
    options.onProgress?.(bytes, total)
    yield piece
  }
}

async function unzipped(bytes: AsyncIterable<Buffer>): Promise<AsyncIterable<Buffer>> {
  const { head, all } = await peek(bytes, GZIP_MAGIC.length)
  if (!Buffer.concat(head, GZIP_MAGIC.length).equals(GZIP_MAGIC)) return all
  // An error anywhere in the pipeline reaches whoever reads its end.
  return pipeline(all, createGunzip({ chunkSize: PIECE_BYTES }), () => {})
}

function explain(error: NodeJS.ErrnoException, encoding: string): string {
  if (error.code === 'ERR_ENCODING_INVALID_ENCODED_DATA') {
    return `it is not ${encoding} text. Save it as UTF-8, or name its encoding, such as --encoding windows-1252 or --encoding utf-16le`
  }
  if (error.code?.startsWith('Z_')) return `its gzip data is damaged or cut off (${error.message})`
  return error.message
}

/** The text of a file, or with `-` of standard input, unzipped if it is gzip. */
export async function* readText(file: string, options: InputOptions = {}): AsyncGenerator<string> {
  const { encoding = 'UTF-8' } = options
  try {
    const decoder = new TextDecoder(encoding, { fatal: true })
    for await (const bytes of await unzipped(readBytes(file, options))) {
      const text = decoder.decode(bytes, { stream: true })
      if (text) yield text
    }
    decoder.decode()
  } catch (error) {
    const name = file === '-' ? 'standard input' : file
    const reason = explain(error as Error, encoding)
    throw new BlindKvError('BAD_FILE', `cannot read ${name}: ${reason}`, { cause: error })
  }
}
