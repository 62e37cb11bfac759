import { BlindKvError } from '@blindkv/shared'
import type { FastifyRequest } from 'fastify'
import ipaddr from 'ipaddr.js'
import { RateLimiterMemory, type RateLimiterRes } from 'rate-limiter-flexible'
import { TryLater } from '../errors.ts'

const WINDOW_SECONDS = 60

/** Gives each client so many points a minute, for each kind of request. */
export class RateLimiter {
  /** 0 for none. */
  readonly limit: number
  readonly #counters: RateLimiterMemory

  constructor(limit: number) {
    this.limit = limit
    this.#counters = new RateLimiterMemory({ points: limit, duration: WINDOW_SECONDS })
  }

  async consume(request: FastifyRequest, points: number, kind = 'lookup'): Promise<void> {
    if (this.limit === 0 || points === 0) return
    this.checkPossible(points)
    const counter = `${kind} ${clientOf(request)}`
    await this.#counters.consume(counter, points).catch(async (refusal: RateLimiterRes) => {
      await this.#counters.reward(counter, points)
      throw new TryLater(
        'RATE_LIMITED',
        `the limit is ${this.limit} a minute`,
        refusal.msBeforeNext,
      )
    })
  }

  /** Refuses for good what no amount of waiting would let through. */
  checkPossible(points: number): void {
    if (this.limit === 0 || points <= this.limit) return
    const message = `${points} keys at once is over the rate limit of ${this.limit} a minute`
    throw new BlindKvError('TOO_MANY_KEYS', message)
  }
}

/** An IPv6 client owns at least a /64, so that is what counts as one. */
export function clientOf({ ip }: FastifyRequest): string {
  if (!ip?.includes(':') || !ipaddr.IPv6.isValid(ip)) return ip
  const address = ipaddr.process(ip)
  return address instanceof ipaddr.IPv6 ? address.parts.slice(0, 4).join(':') : address.toString()
}
