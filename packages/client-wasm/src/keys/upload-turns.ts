import { sleep } from '../cancellation.ts'
import { beginStage, type Caller } from '../progress.ts'
import { Lock, type Sharing } from './lock.ts'

/** Giving up on another tab too soon costs no more than a second upload. */
const LONGEST_SILENCE_MILLISECONDS = 5000
const TICK_MILLISECONDS = 250
const FORGOTTEN = 'forgotten'

export interface Turn {
  /** Some tab has erased the keys since the turn was asked for. */
  readonly wasForgotten: boolean
  /** Tells those who wait how far the work is, from 0 to 1. */
  announce(fraction: number): void
}

/** Lets one tab make and upload keys for all, for as long as it is seen to get on. */
export class UploadTurns {
  readonly #name: string
  readonly #lock: Lock

  constructor(slotName: string, sharing: Sharing) {
    this.#name = `${slotName} upload`
    this.#lock = new Lock(this.#name, { ...sharing, patience: Number.POSITIVE_INFINITY })
  }

  async take<Result>(
    audience: Iterable<Caller>,
    signal: AbortSignal,
    work: (turn: Turn) => Promise<Result>,
  ): Promise<Result> {
    let channel = this.#openChannel()
    const turn = {
      wasForgotten: false,
      announce: (fraction: number): void => channel?.postMessage(fraction),
    }
    const news = { fraction: 0, heardAt: performance.now() }
    channel?.addEventListener('message', ({ data }) => {
      if (data === FORGOTTEN) turn.wasForgotten = true
      else Object.assign(news, { fraction: Number(data), heardAt: performance.now() })
    })
    const granted = new AbortController()
    const ended = Promise.withResolvers<void>()
    const hold = (): Promise<void> => {
      granted.abort()
      return ended.promise
    }
    // A turn that comes after the work has ended is passed on at once.
    this.#lock.hold(hold).catch(() => granted.abort())
    try {
      const waitIsOver = AbortSignal.any([signal, granted.signal])
      let stage: ReturnType<typeof beginStage> | undefined
      while (performance.now() - news.heardAt < LONGEST_SILENCE_MILLISECONDS) {
        await Promise.allSettled([sleep(TICK_MILLISECONDS, waitIsOver)])
        if (waitIsOver.aborted) break
        stage ??= beginStage('wait', audience, { reason: 'other-tab' })
        stage.advance(news.fraction)
      }
      signal.throwIfAborted()
      stage?.finish()
      return await work(turn)
    } finally {
      ended.resolve()
      channel?.close()
      // Keys that are being made for an abandoned call go on reporting.
      channel = undefined
    }
  }

  /** Keeps the uploads that are under way from storing their keys. */
  forget(): void {
    const channel = this.#openChannel()
    channel?.postMessage(FORGOTTEN)
    channel?.close()
  }

  /** jsdom has no channels, and no other tabs. */
  #openChannel(): BroadcastChannel | undefined {
    return globalThis.BroadcastChannel && new BroadcastChannel(this.#name)
  }
}
