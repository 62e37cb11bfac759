import { decodeLookupRequest } from '@blindkv/shared'
import { find, fromTemplate } from './dom.ts'
import { RequestLog } from './request-log.ts'

const HEX_BYTES = 32
const MOST_ROWS = 20
const COLUMNS_PER_ROW = 3
/** The colours of the bytes 0 and 255. */
const DARKEST = [12, 30, 27]
const LIGHTEST = [111, 220, 196]

/** Draws as many of the first bytes as fill a rectangle. */
function drawBytes(canvas: HTMLCanvasElement, bytes: Uint8Array): void {
  canvas.height = Math.min(MOST_ROWS, Math.floor(Math.sqrt(bytes.length / COLUMNS_PER_ROW)))
  canvas.width = COLUMNS_PER_ROW * canvas.height
  const image = new ImageData(canvas.width, canvas.height)
  bytes.subarray(0, canvas.width * canvas.height).forEach((byte, index) => {
    const share = (byte / 255) ** 2
    const colour = DARKEST.map((dark, channel) => dark + share * (LIGHTEST[channel] - dark))
    image.data.set([...colour, 255], 4 * index)
  })
  canvas.getContext('2d')?.putImageData(image, 0, 0)
}

function percentDiffering(one: Uint8Array, other: Uint8Array): string {
  let differing = 0
  for (let index = 0; index < one.length; index++) {
    if (one[index] !== other[index]) differing++
  }
  return `${((100 * differing) / one.length).toFixed(1)}%`
}

function compare(query: Uint8Array, previous: Uint8Array | undefined): string {
  if (!previous) {
    return 'Part of a query, a byte to a square. Ask again and it changes.'
  }
  const differing = percentDiffering(query, previous)
  return `The same size as before, and ${differing} of the encrypted bytes differ.`
}

/** A section's traffic. It is never told a key or an answer, so it shows only what the server has. */
export class ServerSide {
  readonly root = fromTemplate('server-side')
  readonly log = new RequestLog(find(this.root, '.requests'))
  /** By size, since a search's two queries differ in it. */
  readonly #previous = new Map<number, Uint8Array>()

  showQuery(request: Uint8Array): void {
    const canvas = find<HTMLCanvasElement>(this.root, 'canvas')
    canvas.hidden = false
    find(this.root, '.empty').hidden = true

    // The rest of a request is identifiers, which stay the same.
    const ciphertext = decodeLookupRequest(request).queries
    drawBytes(canvas, ciphertext)
    find(this.root, '.hex').textContent = Array.from(ciphertext.subarray(0, HEX_BYTES), (byte) =>
      byte.toString(16).padStart(2, '0'),
    ).join(' ')
    find(this.root, '.comparison').textContent = compare(
      ciphertext,
      this.#previous.get(ciphertext.length),
    )
    this.#previous.set(ciphertext.length, ciphertext)
  }
}
