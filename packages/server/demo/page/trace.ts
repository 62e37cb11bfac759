import type { LookupProgress, Stage } from '@blindkv/client-wasm'

/** What crossed the network in one lookup, and what it cost. */
export interface Exchange {
  readonly table: string
  readonly query: Uint8Array
  readonly replyBytes: number
  /** Milliseconds, in the order in which they are shown. */
  readonly times: Readonly<Record<'Encrypt' | 'Network' | 'Server' | 'Decrypt', number>>
  readonly milliseconds: number
  /** Present if the lookup had to load the cryptography or register keys first. */
  readonly setup?: { readonly milliseconds: number; readonly keyBytes?: number }
}

/** Collects a lookup's progress events. Of a stage that the SDK repeats, the last one counts. */
export class Trace {
  readonly #began = performance.now()
  readonly #ended: Partial<Record<Stage, LookupProgress>> = {}
  #setupMilliseconds = 0

  record(progress: LookupProgress): void {
    const { stage, fraction } = progress
    if (fraction === 1) this.#ended[stage] = progress
    if (stage === 'encrypt' && fraction === 0) {
      this.#setupMilliseconds = performance.now() - this.#began
    }
  }

  /** Undefined unless a reply arrived. */
  exchange(): Exchange | undefined {
    const { manifest, upload, encrypt, request, decrypt } = this.#ended
    if (!encrypt || !request?.sent) return undefined
    const server = request.serverMilliseconds ?? 0
    const times = {
      Encrypt: encrypt.milliseconds,
      Network: Math.max(0, request.milliseconds - server),
      Server: server,
      Decrypt: decrypt?.milliseconds ?? 0,
    }
    const setup = { milliseconds: this.#setupMilliseconds, keyBytes: upload?.sentBytes }
    return {
      table: request.table,
      query: request.sent,
      replyBytes: request.receivedBytes,
      times,
      milliseconds: Object.values(times).reduce((sum, time) => sum + time),
      setup: (manifest ?? upload) && setup,
    }
  }
}
