/**
 * The one deadline of every stream. A client falls behind while the server waits for it, and catches
 * up with each byte that it moves, but never gets ahead. So silence and a trickle end alike, and a
 * slow link may take as long as its bytes need.
 */
import { BlindKvError } from '@blindkv/shared'
import { shuttingDown } from '../../errors.ts'

export interface PaceRules {
  /** How far behind a client may fall. */
  readonly patienceMilliseconds: number
  readonly bytesPerSecond: number
}

const SWEEP_MILLISECONDS = 250
/** Of its patience. A client this far behind gives way to one that needs its room. */
const STALLED_FRACTION = 1 / 6
const PATIENCE_WHEN_CLOSING_MILLISECONDS = 5000
/** Leaves time to close the store within the 30 s that process managers allow. */
const LONGEST_CLOSING_MILLISECONDS = 20_000

export const tooSlow = (): BlindKvError =>
  new BlindKvError('BAD_REQUEST', 'the body stalled, or arrives too slowly')

/** Cuts the streams that have fallen too far behind. */
export class Watchdog {
  readonly waiting = new Set<Pace>()
  readonly #timer = setInterval(() => this.#sweep(), SWEEP_MILLISECONDS).unref()
  #closingSince?: number

  get closing(): boolean {
    return this.#closingSince !== undefined
  }

  beginClosing(): void {
    this.#closingSince ??= performance.now()
  }

  stop(): void {
    clearInterval(this.#timer)
  }

  #sweep(): void {
    const closingFor = performance.now() - (this.#closingSince ?? Number.POSITIVE_INFINITY)
    for (const pace of this.waiting) {
      if (pace.lag > pace.rules.patienceMilliseconds) pace.cut(tooSlow())
      else if (closingFor > LONGEST_CLOSING_MILLISECONDS) pace.cut(shuttingDown())
      else if (this.closing && pace.lag > PATIENCE_WHEN_CLOSING_MILLISECONDS) {
        pace.cut(shuttingDown())
      }
    }
  }
}

/** How far one stream's client has fallen behind. */
export class Pace {
  readonly rules: PaceRules
  readonly #watchdog: Watchdog
  #behind = 0
  #waitingSince = 0
  #onCut?: (reason: Error) => void

  constructor(watchdog: Watchdog, rules: PaceRules) {
    this.#watchdog = watchdog
    this.rules = rules
  }

  /** 0 while it is the client who waits. */
  get lag(): number {
    return this.#onCut ? this.#behind + performance.now() - this.#waitingSince : 0
  }

  get stalled(): boolean {
    return this.lag > STALLED_FRACTION * this.rules.patienceMilliseconds
  }

  /** Starts the clock. `unseenBytes` will move with no sign of progress, and get their time now. */
  wait(onCut: (reason: Error) => void, unseenBytes = 0): void {
    this.#onCut = onCut
    this.#waitingSince = performance.now() + this.#millisecondsFor(unseenBytes)
    this.#watchdog.waiting.add(this)
  }

  /** Stops the clock. */
  moved(bytes: number): void {
    if (!this.#onCut) return
    this.#behind = Math.max(0, this.lag - this.#millisecondsFor(bytes))
    this.#onCut = undefined
    this.#watchdog.waiting.delete(this)
  }

  /** Ends the wait, if there is one. */
  cut(reason: Error): void {
    const onCut = this.#onCut
    this.moved(0)
    onCut?.(reason)
  }

  #millisecondsFor(bytes: number): number {
    return (1000 * bytes) / this.rules.bytesPerSecond
  }
}
