import type { LookupProgress, Stage } from '@blindkv/client-wasm'

/** What one lookup cost. */
export interface Exchange {
  /** Of the query and its reply. */
  readonly bytes: number
  /** Milliseconds, in the order in which they are shown. */
  readonly times: Readonly<Record<'Encrypt' | 'Network' | 'Server' | 'Decrypt', number>>
  readonly milliseconds: number
  /** Present if the lookup had to load the cryptography or register keys first. */
  readonly setupMilliseconds?: number
}

type Measure = 'milliseconds' | 'serverMilliseconds' | 'sentBytes' | 'receivedBytes'

/** Collects a call's progress events. A search has two rounds, which are added up. */
export class Trace {
  setupMilliseconds?: number
  readonly #ended: LookupProgress[] = []

  record(progress: LookupProgress): void {
    if (progress.fraction === 1) this.#ended.push(progress)
  }

  #total(stage: Stage, measure: Measure = 'milliseconds'): number {
    const events = this.#ended.filter((event) => event.stage === stage)
    return events.reduce((sum, event) => sum + (event[measure] ?? 0), 0)
  }

  /** Undefined unless a reply arrived. */
  exchange(): Exchange | undefined {
    if (!this.#ended.some(({ stage }) => stage === 'request')) return undefined
    const server = this.#total('request', 'serverMilliseconds')
    const times = {
      Encrypt: this.#total('encrypt'),
      Network: Math.max(0, this.#total('request') - server),
      Server: server,
      Decrypt: this.#total('decrypt'),
    }
    return {
      bytes: this.#total('request', 'sentBytes') + this.#total('request', 'receivedBytes'),
      times,
      milliseconds: Object.values(times).reduce((sum, time) => sum + time),
      setupMilliseconds: this.setupMilliseconds,
    }
  }
}
