import { isUtf8 } from 'node:buffer'
import type { Readable } from 'node:stream'
import { BlindKvError } from '@blindkv/shared'
import type { FastifyReply, FastifyRequest } from 'fastify'
import { TryLater } from '../errors.ts'

/** For each kind of request, so that a flood of one kind leaves room for the others. */
const BYTES_IN_FLIGHT = 256 * 2 ** 20
export const SILENCE_MILLISECONDS = 30_000
/** A body must keep up with this, after a first spell of silence, or it could hold room forever. */
const SLOWEST_BYTES_PER_SECOND = 8192

interface BodyRules {
  /** Names the allowance that the bytes count against. */
  readonly kind: string
  readonly limit: number
  readonly tooLarge?: BlindKvError
}

/** The plugin parses no body: each route reads its own, after its checks. */
export function bodyStream(request: FastifyRequest): Readable {
  return (request.body as Readable | undefined) ?? request.raw
}

/** Reads bodies, and bounds the bytes that unfinished requests hold. */
export class Bodies {
  readonly inFlight = new Map<string, number>()

  /** Counts bytes until the response has gone. */
  charge(reply: FastifyReply, kind: string, bytes: number): void {
    this.#meter(reply, kind)(bytes)
  }

  /** The whole body, in a buffer of its own that may move to a thread. */
  read(request: FastifyRequest, reply: FastifyReply, rules: BodyRules): Promise<Buffer> {
    const { kind, limit } = rules
    const declared = Number(request.headers['content-length'] ?? 0)
    const stream = bodyStream(request)
    const tooLarge = (): BlindKvError =>
      rules.tooLarge ??
      new BlindKvError('BODY_TOO_LARGE', `this route takes a body of at most ${limit} bytes`)
    return new Promise((resolve, reject) => {
      if (declared > limit) throw tooLarge()
      if (stream.destroyed) throw cutOff()
      this.#checkRoom(kind, declared)
      // Bytes count as they arrive, so a promise of bytes takes nothing from other clients.
      const meter = this.#meter(reply, kind)
      const started = Date.now()
      let body = Buffer.allocUnsafeSlow(declared)
      let length = 0
      const add = (piece: Buffer): void => {
        if (length + piece.length > limit) throw tooLarge()
        meter(piece.length)
        if (length + piece.length > body.length) body = grown(body, length + piece.length)
        length += piece.copy(body, length)
      }
      const onData = (piece: Buffer): void => {
        try {
          add(piece)
        } catch (error) {
          end(error as Error)
        }
      }
      const timer = setInterval(() => {
        const seconds = (Date.now() - started - SILENCE_MILLISECONDS) / 1000
        if (length > seconds * SLOWEST_BYTES_PER_SECOND) return
        reply.header('connection', 'close')
        end(new BlindKvError('BAD_REQUEST', 'the body arrives too slowly'))
      }, SILENCE_MILLISECONDS)
      const end = (error?: Error): void => {
        clearInterval(timer)
        stream.off('data', onData)
        if (error) reject(error)
        else resolve(body.subarray(0, length))
      }
      stream.on('data', onData).once('end', end)
      stream.once('error', () => end(cutOff()))
    })
  }

  #checkRoom(kind: string, bytes: number): void {
    if ((this.inFlight.get(kind) ?? 0) + bytes <= BYTES_IN_FLIGHT) return
    throw new TryLater('BUSY', 'too many large requests are under way', 1000)
  }

  #meter(reply: FastifyReply, kind: string): (bytes: number) => void {
    const add = (bytes: number): unknown =>
      this.inFlight.set(kind, (this.inFlight.get(kind) ?? 0) + bytes)
    let total = 0
    reply.raw.once('close', () => add(-total))
    return (bytes) => {
      if (reply.raw.destroyed) throw new BlindKvError('ABORTED')
      this.#checkRoom(kind, bytes)
      total += bytes
      add(bytes)
    }
  }
}

export function parseJson(body: Buffer): Record<string, unknown> | null {
  if (!isUtf8(body)) throw new BlindKvError('BAD_REQUEST', 'the body is not UTF-8 text')
  try {
    return JSON.parse(new TextDecoder().decode(body))
  } catch (error) {
    throw new BlindKvError('BAD_REQUEST', `the body is not JSON: ${(error as Error).message}`)
  }
}

export const cutOff = (): BlindKvError => new BlindKvError('BAD_REQUEST', 'the body was cut off')

function grown(body: Buffer, needed: number): Buffer<ArrayBuffer> {
  const larger = Buffer.allocUnsafeSlow(Math.max(needed, 2 * body.length))
  body.copy(larger)
  return larger
}
