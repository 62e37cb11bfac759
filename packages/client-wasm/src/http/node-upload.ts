import { Blob } from 'node:buffer'
import { ReadableStream } from 'node:stream/web'
import { fromBody } from '../body.ts'
import type { Upload } from '../platform.ts'

const PIECE_BYTES = 16 * 1024

/** Node's fetch reads a Blob as the socket takes it. A plain stream could not follow a redirect. */
class CountedBlob extends Blob {
  readonly #bytes: Uint8Array
  readonly #onRead: (bytes: number) => void

  constructor(bytes: Uint8Array, onRead: (bytes: number) => void) {
    super([bytes as Uint8Array<ArrayBuffer>])
    this.#bytes = bytes
    this.#onRead = onRead
  }

  override stream(): ReturnType<Blob['stream']> {
    let position = 0
    const stream = new ReadableStream({
      pull: (controller) => {
        this.#onRead(position)
        if (position === this.size) return controller.close()
        // A copy, since fetch clones the whole buffer under each piece.
        controller.enqueue(new Uint8Array(this.#bytes.subarray(position, position + PIECE_BYTES)))
        position = Math.min(position + PIECE_BYTES, this.size)
      },
    })
    return stream as ReturnType<Blob['stream']>
  }
}

export async function uploadByFetch(url: string, upload: Upload): Promise<Response> {
  const { headers, signal, onSent } = upload
  // After a failure or an early refusal, fetch reads the rest and sends none of it.
  let isSending = true
  const body = new CountedBlob(await fromBody(upload.body), (bytes) => {
    if (isSending && !signal.aborted) onSent(bytes)
  })
  try {
    return await fetch(url, { method: 'POST', headers, body: body as BodyInit, signal })
  } finally {
    isSending = false
  }
}
