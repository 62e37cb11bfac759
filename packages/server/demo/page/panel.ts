// Runs one section's lookups. When a request leaves never depends on a key or on a result: the
// next one waits only until the last one's reply has arrived, not until it is decrypted and shown.
import { BlindKvError, type LookupOptions, type LookupProgress } from '@blindkv/client-wasm'
import { element, find } from './dom.ts'
import { ProgressBar } from './progress-bar.ts'
import { ServerSide } from './server-side.ts'
import { type Exchange, Trace } from './trace.ts'

export interface Outcome {
  readonly state: 'found' | 'absent' | 'failed'
  readonly content: readonly HTMLElement[]
}

export interface Question<Answer> {
  readonly key: string
  /** A repeat leaves the last answer in place while it runs, and is not read aloud. */
  readonly isRepeat?: boolean
  lookUp(options: LookupOptions): Promise<Answer>
  describe(answer: Answer): Outcome
  onExchange?(exchange: Exchange): void
}

function failure(error: unknown): Outcome {
  const cause = error instanceof BlindKvError ? `${error.code}: ${error.message}` : String(error)
  const content = [
    element('p', 'headline alarm', 'The lookup failed'),
    element('p', '', 'So there is no answer either way. You can try again.'),
    element('p', 'note', cause),
  ]
  return { state: 'failed', content }
}

export class Panel<Answer> {
  readonly #outcome: HTMLElement
  readonly #announcer = element('p', 'unseen')
  readonly #serverSide: ServerSide
  #latest?: Question<Answer>
  #onTheWire?: Question<Answer>
  #waiting?: Question<Answer>

  /** `noun` is what the section calls a key. */
  constructor(section: HTMLElement, noun: string) {
    this.#outcome = find(section, '.outcome')
    this.#serverSide = new ServerSide(noun)
    this.#announcer.role = 'status'
    this.#outcome.after(this.#announcer)
    find(section, '.sides').append(this.#serverSide.root)
  }

  /** Of the questions asked while one is under way, only the last is sent, and never a repeat. */
  ask(question: Question<Answer>): void {
    if (!this.#onTheWire) void this.#run(question)
    else if (!question.isRepeat) this.#waiting = question
  }

  async #run(question: Question<Answer>): Promise<void> {
    this.#latest = question
    this.#onTheWire = question
    const trace = new Trace()
    const bar = new ProgressBar()
    if (!question.isRepeat) this.#present('loading', [bar.root], 'Looking up')
    const onProgress = (progress: LookupProgress): void => {
      trace.record(progress)
      bar.show(progress)
      if (progress.stage === 'request' && progress.fraction === 1) this.#release(question)
    }
    const answer = question.lookUp({ onProgress })
    await Promise.allSettled([answer])
    this.#release(question)

    const exchange = trace.exchange()
    if (exchange) question.onExchange?.(exchange)
    // Drawing an answer now would delay the next request by a time that depends on it.
    if (this.#latest !== question) return
    const { state, content } = await answer.then(question.describe).catch(failure)
    const spoken = content.map((part) => part.textContent).join('. ')
    this.#present(state, content, question.isRepeat ? '' : spoken)
    this.#serverSide.show(question.key, exchange)
  }

  #release(question: Question<Answer>): void {
    if (this.#onTheWire !== question) return
    const next = this.#waiting
    this.#onTheWire = undefined
    this.#waiting = undefined
    if (next) this.ask(next)
  }

  #present(state: Outcome['state'] | 'loading', content: Outcome['content'], spoken: string): void {
    this.#outcome.dataset.state = state
    this.#outcome.replaceChildren(...content)
    this.#announcer.textContent = spoken
  }
}
