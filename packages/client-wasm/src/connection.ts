import { BlindKvError, PRESET_NAMES, type PresetName } from '@blindkv/shared'
import { abortError, withDeadline } from './cancellation.ts'
import { Link } from './http/link.ts'
import { Transport } from './http/transport.ts'
import { KeyRing } from './keys/key-ring.ts'
import { KeySlot } from './keys/key-slot.ts'
import type { KeyStore } from './keys/key-store.ts'
import { UploadTurns } from './keys/upload-turns.ts'
import { ManifestCache, type NamedManifest } from './manifest-cache.ts'
import {
  type ConnectOptions,
  checkConnectOptions,
  checkPositive,
  type LookupOptions,
} from './options.ts'
import type { Platform } from './platform.ts'
import type { Caller } from './progress.ts'
import { CryptoWorker } from './worker/crypto-worker.ts'

const DEFAULT_STALL_MILLISECONDS = 30_000

/** The store that other clients may share, or undefined if keys stay in this client's memory. */
function sharedStore({ keyStore }: ConnectOptions, platform: Platform): KeyStore | undefined {
  if (keyStore === 'memory') return undefined
  if (keyStore === undefined) return platform.indexedDb
  const store = keyStore === 'indexeddb' ? platform.indexedDb : keyStore
  if (store && [store.get, store.set, store.delete].every((m) => typeof m === 'function')) {
    return store
  }
  const choices = `'memory', 'indexeddb' (in a browser), or an object with get, set and delete`
  throw new BlindKvError('BAD_OPTION', `keyStore must be ${choices}`)
}

/** The state that a client's tables share. */
export class Connection {
  readonly transport: Transport
  readonly worker: CryptoWorker
  readonly keyRings: Readonly<Record<PresetName, KeyRing>>
  readonly #options: ConnectOptions
  readonly #indexedDb: Platform['indexedDb']
  readonly #manifests = new Map<string, ManifestCache>()
  readonly #calls = new Set<AbortController>()
  readonly #callers = new Set<Caller>()
  #closed?: BlindKvError

  constructor(url: string | URL, options: ConnectOptions, platform: Platform) {
    checkConnectOptions(options)
    const { rotation = {}, signal, stallTimeout: patience = DEFAULT_STALL_MILLISECONDS } = options
    if (signal?.aborted) throw abortError(signal)
    const link = new Link(patience)
    const { upload } = platform
    const transport = new Transport(url, options, { link, upload, callers: this.#callers })
    const worker = new CryptoWorker(platform, link)
    const shared = sharedStore(options, platform)
    const store = shared ?? new Map<string, string>()
    const sharing = { store, locks: shared && platform.locks, patience }
    const rings = PRESET_NAMES.map((preset) => {
      const name = `blindkv ${preset} ${transport.serverUrl}`
      const [slot, turns] = [new KeySlot(name, sharing), new UploadTurns(name, sharing)]
      return [preset, new KeyRing({ preset, slot, turns, rotation, transport, worker })]
    })
    this.transport = transport
    this.worker = worker
    this.keyRings = Object.fromEntries(rings)
    this.#options = options
    this.#indexedDb = store === platform.indexedDb ? platform.indexedDb : undefined
    signal?.addEventListener('abort', this.#abort)
  }

  /** Starts, side by side, what a lookup needs first. Gives the manifest once the worker is up. */
  async begin(caller: Caller, holdSeconds: number): Promise<NamedManifest> {
    const manifest = this.manifestCache(caller.table).get(caller, holdSeconds)
    if (!this.worker.isReady) this.#indexedDb?.open()
    return (await Promise.all([manifest, this.worker.start(caller)]))[0]
  }

  manifestCache(table: string): ManifestCache {
    const cache = this.#manifests.get(table) ?? new ManifestCache(this.transport)
    this.#manifests.set(table, cache)
    return cache
  }

  /**
   * Runs one call of the app's, until it ends, is aborted, runs out of time, or the client closes.
   * Its timer is also all that keeps a Node program alive while the worker computes.
   */
  async call<Result>(
    table: string,
    options: LookupOptions,
    work: (caller: Caller) => Promise<Result>,
    keyCount = 1,
  ): Promise<Result> {
    if (this.#closed) throw this.#closed
    checkPositive('timeout', options.timeout)
    const timeout = options.timeout ?? this.#options.timeout ?? Number.POSITIVE_INFINITY
    const listeners = [this.#options.onProgress, options.onProgress].filter((each) => !!each)
    const closing = new AbortController()
    const signals = options.signal ? [closing.signal, options.signal] : [closing.signal]
    this.#calls.add(closing)
    try {
      return await withDeadline('the lookup', timeout, signals, (signal) => {
        const caller = { table, keyCount, signal, listeners }
        this.#callers.add(caller)
        return work(caller).finally(() => this.#callers.delete(caller))
      })
    } finally {
      this.#calls.delete(closing)
    }
  }

  async close(reason: BlindKvError): Promise<void> {
    this.#closed ??= reason
    this.#options.signal?.removeEventListener('abort', this.#abort)
    for (const call of this.#calls) call.abort(reason)
    await this.worker.stop(reason)
    await this.#releaseDatabase()
  }

  async forgetKeys(): Promise<void> {
    await Promise.all(Object.values(this.keyRings).map((ring) => ring.forget()))
    if (this.worker.isReady) await this.worker.call('forgetKeys')
    if (this.#closed) await this.#releaseDatabase()
  }

  /** A count that is still being written would open the database again. */
  async #releaseDatabase(): Promise<void> {
    const database = this.#indexedDb
    if (!database) return
    await Promise.all(Object.values(this.keyRings).map((ring) => ring.idle()))
    // A database that never opens cannot be closed either, and must not hold up the app.
    database.close()
  }

  readonly #abort = (event: Event): Promise<void> =>
    this.close(abortError(event.target as AbortSignal))
}
