import { Readable } from 'node:stream'
import { BlindKvError } from '@blindkv/shared'
import type { Pace } from './pace.ts'

/** A request's body, piece by piece, for as long as its client keeps pace. */
export class Body {
  readonly #stream: Readable
  readonly #pace: Pace
  readonly #peeked: Buffer[] = []
  #source?: AsyncIterator<Buffer>
  #failure?: Error

  constructor(stream: Readable, pace: Pace) {
    this.#stream = stream
    this.#pace = pace
  }

  /** At least this many of the first bytes, if there are so many. They are still to be read. */
  async peek(bytes: number): Promise<Buffer> {
    for (let length = 0; length < bytes;) {
      const piece = await this.#next()
      if (!piece) break
      this.#peeked.push(piece)
      length += piece.length
    }
    return Buffer.concat(this.#peeked)
  }

  async *pieces(): AsyncGenerator<Buffer> {
    yield* this.#peeked.splice(0)
    for (let piece = await this.#next(); piece; piece = await this.#next()) yield piece
  }

  /** Makes the read that waits fail, and any later one. */
  fail(reason: Error): void {
    this.#failure ??= reason
    this.#pace.cut(reason)
  }

  /** True if the client was cut off, and so will not be heard to the end. */
  get failed(): boolean {
    return this.#failure !== undefined
  }

  /** Drops the rest as it comes. The connection stays open, so that a refusal can be sent. */
  async abandon(): Promise<void> {
    await this.#source?.return?.()
    this.#stream.resume()
  }

  #next(): Promise<Buffer | undefined> {
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure
      this.#pace.wait((reason) => {
        this.#failure ??= reason
        reject(reason)
      })
      // A host's `preParsing` hook may give a stream of an older kind, without this method.
      this.#source ??= Readable.prototype.iterator.call(this.#stream, { destroyOnReturn: false })
      this.#source.next().then(
        ({ value }) => {
          this.#pace.moved(value?.length ?? 0)
          resolve(value)
        },
        () => this.fail(new BlindKvError('BAD_REQUEST', 'the body was cut off')),
      )
    })
  }
}
