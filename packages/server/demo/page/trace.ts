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

/** Collects a lookup's progress events. Of a stage that the SDK repeats, the last one counts. */
export class Trace {
  setupMilliseconds?: number
  readonly #ended: Partial<Record<Stage, LookupProgress>> = {}

  record(progress: LookupProgress): void {
    if (progress.fraction === 1) this.#ended[progress.stage] = progress
  }

  /** Undefined unless a reply arrived. */
  exchange(): Exchange | undefined {
    const { encrypt, request, decrypt } = this.#ended
    if (!encrypt || !request) return undefined
    const server = request.serverMilliseconds ?? 0
    const times = {
      Encrypt: encrypt.milliseconds,
      Network: Math.max(0, request.milliseconds - server),
      Server: server,
      Decrypt: decrypt?.milliseconds ?? 0,
    }
    return {
      bytes: request.sentBytes + request.receivedBytes,
      times,
      milliseconds: Object.values(times).reduce((sum, time) => sum + time),
      setupMilliseconds: this.setupMilliseconds,
    }
  }
}
