// When a transfer is given up. Every limit follows from sizes that the server sees anyway.
import { BlindKvError } from '@blindkv/shared'
import { timerLength, withDeadline } from '../cancellation.ts'

/** What must move in one span of patience, so that a trickle ends as silence does. */
const LEAST_BYTES_A_SPAN = 32 * 1024

/** The clock of one request or download. */
export interface Transfer {
  readonly signal: AbortSignal
  /** Starts the clock again, for spans of patience and more. `problem` is said if it runs out. */
  expect(problem: string, spans?: number, moreMilliseconds?: number): void
  moved(bytes: number): void
}

class Clock {
  readonly stalled = new AbortController()
  readonly #url: string
  readonly #patience: number
  #problem = ''
  #limit = 0
  #deadline = 0
  #timer?: ReturnType<typeof setTimeout>

  constructor(url: string, patience: number) {
    this.#url = url
    this.#patience = patience
  }

  expect(problem: string, spans = 1, moreMilliseconds = 0): void {
    this.#problem = problem
    this.#limit = spans * this.#patience + moreMilliseconds
    this.#deadline = performance.now() + this.#limit
    this.#check()
  }

  /** Bytes make up for lost time, but none can be saved for later. */
  moved(bytes: number): void {
    const earned = this.#deadline + (this.#patience * bytes) / LEAST_BYTES_A_SPAN
    if (bytes > 0) this.#deadline = Math.min(earned, performance.now() + this.#limit)
  }

  stop(): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
  }

  #check(): void {
    this.stop()
    const left = this.#deadline - performance.now()
    if (left > 0) {
      this.#timer = setTimeout(() => this.#check(), timerLength(left))
      return
    }
    const seconds = Number((this.#limit / 1000).toPrecision(3))
    const message = `${this.#url} ${this.#problem} for ${seconds} s`
    this.stalled.abort(new BlindKvError('TIMEOUT', message))
  }
}

/** A client's transfers, which may take any time as long as they move. */
export class Link {
  /** How long, in milliseconds, anything may keep the client waiting with no sign of life. */
  readonly patience: number
  /** Oldest first. */
  readonly #clocks = new Set<Clock>()

  constructor(patience: number) {
    this.patience = patience
  }

  async watch<Result>(
    url: string,
    signal: AbortSignal,
    work: (transfer: Transfer) => Promise<Result>,
  ): Promise<Result> {
    const clock = new Clock(url, this.patience)
    const expect: Transfer['expect'] = (...expectation) => {
      if (this.#clocks.has(clock)) clock.expect(...expectation)
    }
    // A browser holds requests back while its few connections are busy with earlier ones.
    const moved = (bytes: number): void => {
      let isBehind = false
      for (const each of this.#clocks) {
        isBehind ||= each === clock
        if (isBehind) each.moved(bytes)
      }
    }
    this.#clocks.add(clock)
    expect('gave no answer')
    try {
      const signals = [signal, clock.stalled.signal]
      return await withDeadline(url, Number.POSITIVE_INFINITY, signals, (signal) =>
        work({ signal, expect, moved }),
      )
    } finally {
      clock.stop()
      this.#clocks.delete(clock)
    }
  }
}
