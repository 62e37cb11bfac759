import { BlindKvError, type ErrorCode } from '@blindkv/shared'
import type { FastifyRequest } from 'fastify'
import { RateLimiterMemory, type RateLimiterRes } from 'rate-limiter-flexible'
import { TryLater } from '../errors.ts'
import { addressOf, clientOf } from './clients.ts'

const WINDOW_SECONDS = 60
const WRONG_TOKENS = 10
/** For each point of the limit. The SDK tries a refused request up to five times more. */
const FREE_REFUSALS = 5
const BYTES_PER_POINT = 2 ** 16

/** These come before any arithmetic. A bad query or a client that leaves may have cost some. */
const REFUSALS: readonly ErrorCode[] = [
  'STALE_MANIFEST',
  'UNKNOWN_EVALUATION_KEYS',
  'TOO_MANY_KEYS',
  'RATE_LIMITED',
  'BUSY',
  'SHUTTING_DOWN',
  'JOB_LOST',
  'WRITE_UNDONE',
  'SUPERSEDED',
  'OVERTAKEN',
]

interface Charge {
  readonly counter: string
  readonly points: number
  readonly windowEnd: number
}

const perMinute = (points: number): RateLimiterMemory =>
  new RateLimiterMemory({ points, duration: WINDOW_SECONDS })

/** Gives each client so many points a minute, for each kind of request. */
export class RateLimiter {
  /** 0 for none. */
  readonly limit: number
  readonly #counters: RateLimiterMemory
  readonly #refusals: RateLimiterMemory
  readonly #wrongTokens: RateLimiterMemory
  readonly #charges = new WeakMap<FastifyRequest, Charge[]>()

  constructor(limit: number) {
    this.limit = limit
    this.#counters = perMinute(limit)
    this.#refusals = perMinute(FREE_REFUSALS * limit)
    this.#wrongTokens = perMinute(Math.min(limit, WRONG_TOKENS))
  }

  /** For a large transfer, so that the limit bounds bytes too. No one takes over a quarter of it. */
  pointsFor(bytes: number): number {
    return Math.min(Math.ceil(bytes / BYTES_PER_POINT), Math.ceil(this.limit / 4))
  }

  async consume(request: FastifyRequest, points: number, kind = 'lookup'): Promise<void> {
    if (this.limit === 0 || points === 0) return
    this.checkPossible(points)
    const counter = `${kind} ${clientOf(request)}`
    const { msBeforeNext } = await this.#counters
      .consume(counter, points)
      .catch(async (refusal: RateLimiterRes) => {
        await this.#counters.reward(counter, points)
        const message = `the limit is ${this.limit} a minute`
        throw new TryLater('RATE_LIMITED', message, refusal.msBeforeNext)
      })
    const charge = { counter, points, windowEnd: Date.now() + msBeforeNext }
    this.#charges.set(request, [...(this.#charges.get(request) ?? []), charge])
  }

  /** Gives a refused request its points back, unless its client does little else. */
  async refund(request: FastifyRequest, error: Error): Promise<void> {
    const charges = this.#charges.get(request)
    if (!charges || !(error instanceof BlindKvError && REFUSALS.includes(error.code))) return
    const { consumedPoints } = await this.#refusals.penalty(clientOf(request))
    if (consumedPoints > this.#refusals.points) return
    for (const { counter, points, windowEnd } of charges) {
      if (Date.now() < windowEnd) await this.#counters.reward(counter, points)
    }
  }

  /** Past the limit the right token is refused as well, or a guesser would lose nothing. */
  async countToken(request: FastifyRequest, right: boolean): Promise<void> {
    if (this.limit === 0) return
    // Strangers behind a proxy that is not trusted have its address, and so may the operator.
    const counter = `${addressOf(request)} ${'x-forwarded-for' in request.headers}`
    await this.#wrongTokens.consume(counter, right ? 0 : 1).catch((refusal: RateLimiterRes) => {
      const message = 'too many wrong admin tokens came from this address'
      throw new TryLater('RATE_LIMITED', message, refusal.msBeforeNext)
    })
  }

  /** Refuses for good what no amount of waiting would let through. */
  checkPossible(points: number): void {
    if (this.limit === 0 || points <= this.limit) return
    const message = `${points} keys at once is over the rate limit of ${this.limit} a minute`
    throw new BlindKvError('TOO_MANY_KEYS', message)
  }
}
