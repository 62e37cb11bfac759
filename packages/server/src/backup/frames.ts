/**
 * A backup is a signature and then frames. Each frame ends with a hash of all that came before, so
 * none is used unless the backup is sound up to there. This is a stored format: docs/backups.md
 * describes it, and later releases must read it.
 */
import { createHash } from 'node:crypto'
import { BlindKvError } from '@blindkv/shared'

const MAGIC = Buffer.from('blindkv backup\n')
const FORMAT_VERSION = 1
const HEADER_BYTES = 5
const CHECKSUM_BYTES = 32
const LONGEST_PAYLOAD = 2 ** 20

export const FRAME = { description: 1, rows: 2, tableEnd: 3, end: 4 } as const

export interface Frame {
  readonly type: number
  readonly payload: Uint8Array
}

export const badBackup = (problem: string): BlindKvError =>
  new BlindKvError('BAD_BACKUP', `the backup ${problem}`)

/** Longer payloads are split. Nothing is given before the first frame, which may fail to come. */
export async function* encodeFrames(frames: AsyncIterable<Frame>): AsyncGenerator<Uint8Array> {
  const hash = createHash('sha256')
  let signature = [MAGIC, Uint8Array.of(FORMAT_VERSION)]
  for await (const { type, payload } of frames) {
    for (let start = 0; start < Math.max(payload.length, 1); start += LONGEST_PAYLOAD) {
      const piece = payload.subarray(start, start + LONGEST_PAYLOAD)
      const header = Buffer.alloc(HEADER_BYTES, type)
      header.writeUInt32LE(piece.length, 1)
      const parts = [...signature, header, piece]
      for (const part of parts) hash.update(part)
      yield Buffer.concat([...parts, hash.copy().digest()])
      signature = []
    }
  }
}

/** Makes a reader of so many bytes at a time. It gives fewer only at the stream's end. */
function byteReader(stream: AsyncIterator<Uint8Array>): (length: number) => Promise<Buffer> {
  let rest: Uint8Array = new Uint8Array()
  return async (length) => {
    const bytes = Buffer.alloc(length)
    for (let filled = 0; filled < length;) {
      if (rest.length === 0) {
        const { done, value } = await stream.next()
        if (done) return bytes.subarray(0, filled)
        rest = value
      }
      const piece = rest.subarray(0, length - filled)
      bytes.set(piece, filled)
      filled += piece.length
      rest = rest.subarray(piece.length)
    }
    return bytes
  }
}

function checkSignature(signature: Buffer): void {
  const version = signature.at(MAGIC.length)
  if (!version || !MAGIC.equals(signature.subarray(0, MAGIC.length))) {
    const problem = 'this is not a blindkv backup. Unzip or decrypt one first; import an export'
    throw new BlindKvError('BAD_BACKUP', problem)
  }
  if (version <= FORMAT_VERSION) return
  throw new BlindKvError(
    'BACKUP_TOO_NEW',
    `the backup has format ${version}, and this release reads up to ${FORMAT_VERSION}: upgrade blindkv`,
  )
}

/** Checked frames, through the one that ends the backup. The caller closes the stream. */
export async function* decodeFrames(stream: AsyncIterable<Uint8Array>): AsyncGenerator<Frame> {
  const read = byteReader(stream[Symbol.asyncIterator]())
  const signature = await read(MAGIC.length + 1)
  checkSignature(signature)
  const hash = createHash('sha256').update(signature)
  let position = signature.length
  async function take(length: number): Promise<Buffer> {
    const bytes = await read(length)
    position += bytes.length
    if (bytes.length < length) throw badBackup(`is cut off after ${position} bytes`)
    return bytes
  }
  for (let type = 0; type !== FRAME.end;) {
    const damage = `is damaged after byte ${position}`
    const header = await take(HEADER_BYTES)
    const length = header.readUInt32LE(1)
    if (length > LONGEST_PAYLOAD) throw badBackup(damage)
    const payload = await take(length)
    const checksum = hash.update(header).update(payload).copy().digest()
    if (!checksum.equals(await take(CHECKSUM_BYTES))) throw badBackup(damage)
    type = header[0]
    if (type === FRAME.end && (await read(1)).length > 0) {
      throw badBackup(`goes on after its end at byte ${position}`)
    }
    yield { type, payload }
  }
}
