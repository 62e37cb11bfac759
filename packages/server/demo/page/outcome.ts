import { element, find } from './dom.ts'

export interface Outcome {
  readonly state: 'idle' | 'loading' | 'found' | 'absent' | 'failed'
  readonly content: readonly Element[]
  /** Shown on demand. */
  readonly details?: string
}

/** The box under a section's field, for its progress and its answer. */
export class OutcomeBox {
  readonly #root: HTMLElement
  readonly #announcer = element('p', 'unseen')
  readonly #idle: Outcome
  /** Kept from one failure to the next, so that a repeat does not fold it. */
  readonly #details = element(
    'details',
    '',
    element('summary', '', 'Details'),
    element('p', 'note'),
  )

  constructor(section: HTMLElement) {
    this.#root = find(section, '.outcome')
    this.#idle = { state: 'idle', content: [...this.#root.children] }
    this.#announcer.role = 'status'
    this.#root.after(this.#announcer)
  }

  clear(): void {
    this.#show(this.#idle, '')
  }

  /** Unless it is quiet, also brings the box into view, which on a phone it may not be. */
  begin(progress: Element, isQuiet = false): void {
    this.#show({ state: 'loading', content: [progress] }, isQuiet ? '' : 'Looking up')
    if (!isQuiet) this.#root.scrollIntoView({ block: 'nearest' })
  }

  end(outcome: Outcome, isAnnounced: boolean): void {
    const parts = isAnnounced ? outcome.content : []
    this.#show(outcome, parts.map((part) => part.textContent).join('. '))
  }

  #show({ state, content, details }: Outcome, spoken: string): void {
    find(this.#details, '.note').textContent = details ?? ''
    this.#root.dataset.state = state
    this.#root.replaceChildren(...content, ...(details ? [this.#details] : []))
    this.#announcer.textContent = spoken
  }
}
