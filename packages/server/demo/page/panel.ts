// Runs one section's lookups. When a request leaves, or is cancelled, depends on what the visitor
// presses and on the clock, never on a key or on a result.
import type { LookupOptions, LookupProgress, Table } from '@blindkv/client-wasm'
import { find } from './dom.ts'
import { failure } from './failure.ts'
import { type Outcome, OutcomeBox } from './outcome.ts'
import { ProgressBar } from './progress-bar.ts'
import { ServerSide } from './server-side.ts'
import { Setup } from './setup.ts'
import { Timing } from './timing.ts'
import { type Exchange, Trace } from './trace.ts'

export interface Question<Answer> {
  readonly table: Table
  /** Asked by a pause in typing, which neither a scroll nor a voice should interrupt. */
  readonly isTyped?: boolean
  lookUp(options: LookupOptions): Promise<Answer>
  describe(answer: Answer): Outcome
  onExchange?(exchange: Exchange): void
  /** Unless it was cancelled. A failure has no answer. */
  onEnd?(answer?: Answer): void
}

interface Asking<Answer> {
  readonly question: Question<Answer>
  /** Ends the question's lookup and its repeats. */
  readonly controller: AbortController
  /** The lookup whose reply has yet to arrive. */
  onTheWire?: Trace
  /** Resolves once the newest lookup has sent its query, or has ended. */
  departure?: Promise<void>
}

export class Panel {
  readonly #outcome: OutcomeBox
  readonly #serverSide = new ServerSide()
  readonly #timing = new Timing()
  #setup?: Setup
  #asking?: Asking<unknown>

  constructor(section: HTMLElement) {
    this.#outcome = new OutcomeBox(section)
    find(section, '.sides').append(this.#serverSide.root, this.#timing.root)
  }

  /** Cancels the question before, even if it was the same: the server must not learn that. */
  ask<Answer>(question: Question<Answer>): void {
    this.#asking?.controller.abort()
    this.#asking = { question, controller: new AbortController() }
    void this.#run(this.#asking, false)
  }

  /** Asks again unless a reply is still due. The last answer stays meanwhile. */
  repeat(): void {
    if (this.#asking && !this.#asking.onTheWire) void this.#run(this.#asking, true)
  }

  /** Drops the question and its answer. */
  clear(): void {
    this.#asking?.controller.abort()
    this.#asking = undefined
    this.#outcome.clear()
  }

  /** Also ends an upload of keys. */
  stop(): void {
    this.clear()
    this.#setup?.cancel()
    this.#setup = undefined
  }

  #setUp(table: Table): Setup {
    if (this.#setup?.table !== table || this.#setup.state === 'failed') {
      this.#setup?.cancel()
      this.#setup = new Setup(table, this.#serverSide.log)
    }
    return this.#setup
  }

  async #run<Answer>(asking: Asking<Answer>, isRepeat: boolean): Promise<void> {
    const { question } = asking
    const { signal } = asking.controller
    const setup = this.#setUp(question.table)
    const isFirst = setup.state === 'running'
    const bar = isFirst ? setup.bar : new ProgressBar()
    if (!isRepeat) this.#outcome.begin(bar.root, question.isTyped)

    const trace = new Trace()
    const departure = Promise.withResolvers<void>()
    asking.onTheWire = trace
    asking.departure = departure.promise
    const release = (): void => {
      if (asking.onTheWire === trace) asking.onTheWire = undefined
    }
    const onProgress = (progress: LookupProgress): void => {
      trace.record(progress)
      bar.show(progress)
      if (progress.stage !== 'request') return
      if (progress.fraction === 0) setTimeout(departure.resolve)
      if (progress.fraction === 1) release()
      if (progress.sent) this.#serverSide.showQuery(progress.sent)
    }
    const answer = setup.finished.then((milliseconds) => {
      if (isFirst) trace.setupMilliseconds = milliseconds
      return this.#serverSide.log.follow(question.lookUp, { signal, onProgress })
    })
    const [result] = await Promise.allSettled([answer])
    release()
    departure.resolve()

    // A repeat may have begun. Drawing before its query has left would delay that query by a time
    // that depends on this answer.
    await asking.departure
    const outcome = await answer.then(question.describe).catch(failure)
    if (signal.aborted) return
    question.onEnd?.(result.status === 'fulfilled' ? result.value : undefined)
    this.#outcome.end(outcome, !isRepeat)
    const exchange = trace.exchange()
    this.#timing.show(exchange)
    if (exchange) question.onExchange?.(exchange)
  }
}
