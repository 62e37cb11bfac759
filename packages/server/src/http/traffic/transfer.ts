import { Readable } from 'node:stream'
import { BlindKvError } from '@blindkv/shared'
import type { FastifyReply } from 'fastify'
import { TryLater } from '../../errors.ts'
import { clientOf } from '../clients.ts'
import type { Allowance, Holder } from './allowance.ts'
import { Body } from './body.ts'
import { Pace, type PaceRules, tooSlow, type Watchdog } from './pace.ts'

/** A response is written in pieces of this size, since only a finished write shows progress. */
const PIECE_BYTES = 2 ** 17

export interface BodyRules {
  readonly allowance: Allowance
  readonly limit: number
  readonly tooLarge?: BlindKvError
}

/** One request's bytes, in and out: their deadlines, and the room that they hold until it ends. */
export class Transfer implements Holder {
  readonly client: string
  readonly body: Body
  readonly #reply: FastifyReply
  readonly #incoming: Pace
  readonly #outgoing: Pace
  readonly #held = new Set<Allowance>()
  #streaming = false
  #ended: boolean

  constructor(reply: FastifyReply, watchdog: Watchdog, rules: PaceRules) {
    const { request, raw } = reply
    this.client = clientOf(request)
    this.#reply = reply
    this.#incoming = new Pace(watchdog, rules)
    this.#outgoing = new Pace(watchdog, rules)
    // The plugin parses no body: each route reads its own, after its checks.
    const stream = (request.body as Readable | undefined) ?? request.raw
    this.body = new Body(stream, this.#incoming)
    this.#ended = raw.destroyed
    raw.once('close', () => this.#end())
  }

  /** Takes room until the response has gone. False if there is none. */
  take(allowance: Allowance, amount: number): boolean {
    if (this.#ended) throw new BlindKvError('ABORTED')
    this.#held.add(allowance)
    return allowance.take(this, amount)
  }

  charge(allowance: Allowance, bytes: number): void {
    if (!this.take(allowance, bytes)) throw this.#noRoom(allowance, bytes)
  }

  giveWay(): void {
    if (this.#outgoing.stalled) this.#hangUp()
    if (!this.#incoming.stalled) return
    this.body.fail(tooSlow())
    this.#release()
  }

  /** The whole body, in a buffer of its own that may move to a thread. */
  async read({ allowance, limit, tooLarge }: BodyRules): Promise<Buffer> {
    const declared = Number(this.#reply.request.headers['content-length'] ?? 0)
    const checkLength = (length: number): void => {
      if (length <= limit) return
      const message = `this route takes a body of at most ${limit} bytes`
      throw tooLarge ?? new BlindKvError('BODY_TOO_LARGE', message)
    }
    checkLength(declared)
    if (!allowance.makeRoom(this, declared)) throw this.#noRoom(allowance, declared)
    let whole = Buffer.allocUnsafeSlow(declared)
    let length = 0
    for await (const piece of this.body.pieces()) {
      checkLength(length + piece.length)
      // Bytes count as they arrive, so a promise of bytes takes nothing from other clients.
      this.charge(allowance, piece.length)
      if (length + piece.length > whole.length) whole = grown(whole, length + piece.length)
      length += piece.copy(whole, length)
    }
    return whole.subarray(0, length)
  }

  send(bytes: Buffer): FastifyReply {
    if (bytes.length <= PIECE_BYTES) return this.#reply.send(bytes)
    this.#reply.header('content-length', bytes.length)
    return this.stream([bytes])
  }

  stream(chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>): FastifyReply {
    this.#streaming = true
    return this.#reply.send(Readable.from(this.#paced(chunks), { objectMode: false }))
  }

  /** For every response, as it starts. */
  beginResponse(payload: unknown): void {
    if (this.body.failed) this.#reply.header('connection', 'close')
    this.body.abandon()
    if (this.#streaming) return
    const known = typeof payload === 'string' || payload instanceof Uint8Array
    this.#awaitReader(known ? payload.length : 0)
  }

  #noRoom(allowance: Allowance, bytes: number): BlindKvError {
    return allowance.couldEverTake(this, bytes)
      ? new TryLater('BUSY', 'too many large requests are under way', 1000)
      : new BlindKvError('BODY_TOO_LARGE', 'the server has too little memory for this: split it')
  }

  async *#paced(
    chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  ): AsyncGenerator<Uint8Array> {
    try {
      for await (const chunk of chunks) {
        for (let start = 0; start < chunk.length; start += PIECE_BYTES) {
          const piece = chunk.subarray(start, start + PIECE_BYTES)
          this.#awaitReader()
          yield piece
          this.#outgoing.moved(piece.length)
        }
      }
    } finally {
      this.#awaitReader()
    }
  }

  #awaitReader(unseenBytes = 0): void {
    if (!this.#ended) this.#outgoing.wait(() => this.#hangUp(), unseenBytes)
  }

  #hangUp(): void {
    this.#reply.raw.destroy()
    // A response that is queued behind another on its connection never hears of the close.
    this.#end()
  }

  #end(): void {
    this.#ended = true
    this.#outgoing.moved(0)
    this.#release()
  }

  #release(): void {
    for (const allowance of this.#held) allowance.release(this)
  }
}

function grown(body: Buffer, needed: number): Buffer<ArrayBuffer> {
  const larger = Buffer.allocUnsafeSlow(Math.max(needed, 2 * body.length))
  body.copy(larger)
  return larger
}
