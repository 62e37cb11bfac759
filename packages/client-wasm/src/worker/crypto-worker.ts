import { BlindKvError } from '@blindkv/shared'
import { isLarge } from '../body.ts'
import { abortable, withDeadline } from '../cancellation.ts'
import type { Link } from '../http/link.ts'
import type { AnswerMessage, Platform, Thread } from '../platform.ts'
import { type Caller, duringStage } from '../progress.ts'
import { SharedWork } from '../shared-work.ts'
import type { Operations } from './operations.ts'
import type { SecretKey } from './sessions.ts'

/** A compressed download does not say how long it will be. */
const ABOUT_WASM_BYTES = 1_200_000

interface PendingCall {
  resolve(result: unknown): void
  reject(error: BlindKvError): void
  onProgress?: (fraction: number) => void
}

/** The main thread's side of the worker. It starts on first use, and again after a failure. */
export class CryptoWorker {
  readonly #platform: Platform
  readonly #link: Link
  readonly #loading = new SharedWork<void>()
  readonly #pending = new Map<number, PendingCall>()
  #nextId = 0
  #wasm?: WebAssembly.Module
  #thread?: Thread
  #loaded?: Promise<void>
  #isReady = false
  #failure = new BlindKvError('WORKER_FAILED')

  constructor(platform: Platform, link: Link) {
    this.#platform = platform
    this.#link = link
  }

  get isReady(): boolean {
    return this.#isReady
  }

  async start(caller: Caller): Promise<void> {
    if (this.#isReady) return
    await this.#loading.join(caller, (signal) =>
      duringStage('load', this.#loading.audience, ({ advance }) =>
        this.#load(signal, (receivedBytes) =>
          advance(receivedBytes / ABOUT_WASM_BYTES, { receivedBytes }),
        ),
      ),
    )
  }

  /** Runs an operation. A function as the last argument receives its progress. */
  call<Name extends keyof Operations>(
    name: Name,
    ...parameters: Parameters<Operations[Name]>
  ): Promise<Awaited<ReturnType<Operations[Name]>>> {
    const args: unknown[] = parameters
    const reportsProgress = typeof args.at(-1) === 'function'
    const onProgress = reportsProgress ? (args.pop() as PendingCall['onProgress']) : undefined
    const transfer = args.flatMap((value) =>
      value instanceof Uint8Array && isLarge(value) ? [value.buffer as ArrayBuffer] : [],
    )
    return new Promise((resolve, reject) => {
      if (!this.#thread) throw this.#failure
      const id = this.#nextId++
      this.#thread.post({ id, name, args, reportsProgress }, transfer)
      this.#pending.set(id, { resolve, reject, onProgress })
    })
  }

  /** Does the next query's key-independent work. Call it only while waiting for the server. */
  prepareQuery(key: SecretKey): void {
    // Whatever fails here fails again, in the open, when the query is made.
    this.call('prepareQuery', key).catch(() => {})
  }

  /** Ends the thread, and fails the calls that wait for it. */
  async stop(reason: BlindKvError): Promise<void> {
    const thread = this.#thread
    this.#thread = undefined
    this.#loaded = undefined
    this.#isReady = false
    this.#failure = reason
    for (const call of this.#pending.values()) call.reject(reason)
    this.#pending.clear()
    await thread?.terminate()
  }

  async #load(signal: AbortSignal, onReceived: (bytes: number) => void): Promise<void> {
    const link = this.#link
    // The worker's script and the WebAssembly download side by side, and the script is shorter.
    this.#thread ??= this.#startThread()
    this.#wasm ??= await this.#platform.compileWasm({ link, signal, onReceived })
    const wasm = this.#wasm
    this.#loaded ??= withDeadline('starting worker.js', link.patience, [], () =>
      this.call('load', wasm),
    ).catch(async (error: BlindKvError) => {
      await this.stop(error)
      throw error
    })
    await abortable(this.#loaded, signal)
    this.#isReady = true
  }

  #startThread(): Thread {
    const thread = this.#platform.startThread({
      onMessage: (message) => this.#receive(message),
      onFailure: (error) => thread === this.#thread && this.stop(error),
    })
    return thread
  }

  #receive(message: AnswerMessage): void {
    const call = this.#pending.get(message.id)
    if ('fraction' in message) {
      call?.onProgress?.(message.fraction)
      return
    }
    this.#pending.delete(message.id)
    if ('error' in message)
      call?.reject(new BlindKvError(message.error.code, message.error.message))
    else call?.resolve(message.result)
  }
}
