import type { PresetName } from '@blindkv/shared'
import { Semaphore } from 'async-mutex'
import { Piscina } from 'piscina'
import { unwrap } from '../errors.ts'
import { workerFile } from '../package-files.ts'
import { ownedBuffers, threadFailed } from './job.ts'
import { loadAddon } from './load.ts'
import type { Addon, Handle } from './types.ts'

/** A handle that is freed once its owner and all who retained it have released it. */
export class Resource {
  readonly handle: Handle
  readonly #free: () => void
  #holders = 1

  constructor(handle: Handle, free: () => void) {
    this.handle = handle
    this.#free = free
  }

  /** False if it is too late. */
  retain(): boolean {
    if (this.#holders === 0) return false
    this.#holders += 1
    return true
  }

  release(): void {
    this.#holders -= 1
    if (this.#holders === 0) this.#free()
  }
}

type Name = keyof Addon
type Arguments<N extends Name> = Parameters<Addon[N]>
type Result<N extends Name> = ReturnType<Addon[N]>

/** Runs the addon's calls, on a pool or on the calling thread. */
export type Runner = Pick<Pool, 'call' | 'callFor'>

export interface AddonJob {
  readonly preset: PresetName
  readonly name: Name
  readonly args: unknown[]
  /** An argument that moves to the thread and back. */
  readonly lent?: Uint8Array
}

interface Done<T> {
  readonly result: T
  readonly lent: Uint8Array
}

// The addon's own threads do the arithmetic. These mostly wait for them, so there are enough
// that a lookup in each lane, builds, writes and key uploads never wait for one another.
const FEWEST_THREADS = 3
const MOST_THREADS = 16
const IDLE_MILLISECONDS = 60_000
/** Expanded keys are several times their upload, so few of a preset are made at once. */
const EXPANSIONS_AT_ONCE = 2

/** Runs the addon's synchronous calls in worker threads, so that the event loop stays free. */
export class Pool {
  readonly threads: Piscina
  readonly #parallelism: number
  readonly #tuned = new Set<Addon>()
  readonly #expansions = new Map<PresetName, Semaphore>()

  constructor(parallelism: number) {
    this.#parallelism = parallelism
    this.addon('bucket')
    this.threads = new Piscina({
      filename: workerFile('addon'),
      minThreads: FEWEST_THREADS,
      maxThreads: MOST_THREADS,
      idleTimeout: IDLE_MILLISECONDS,
      recordTiming: false,
      // The host's loaders and `--input-type` do not suit a built file.
      execArgv: [],
    })
    // Piscina replaces a thread that crashes. An idle one's crash must not end the process.
    this.threads.on('error', () => {})
  }

  /** For instant calls. An addon that only workers have loaded can also crash at exit. */
  addon(preset: PresetName): Addon {
    const addon = loadAddon(preset)
    if (!this.#tuned.has(addon)) addon.setThreads(this.#parallelism)
    this.#tuned.add(addon)
    return addon
  }

  /** Calls the main addon with copies of the arguments. */
  call<N extends Name>(name: N, ...args: Arguments<N>): Promise<Result<N>> {
    return this.callFor('bucket', name, args)
  }

  /** Calls the addon of a preset. The `moved` buffers are the caller's no longer. */
  async callFor<N extends Name>(
    preset: PresetName,
    name: N,
    args: Arguments<N>,
    moved?: Iterable<ArrayBuffer>,
  ): Promise<Result<N>> {
    return (await this.#run<Result<N>>({ preset, name, args }, moved)).result
  }

  /** Expands evaluation keys without a copy. The upload is emptied, and returned as `lent`. */
  loadKeys(preset: PresetName, upload: Uint8Array): Promise<Done<Handle>> {
    const job: AddonJob = { preset, name: 'loadKeys', args: [preset, upload], lent: upload }
    const expansions = this.#expansions.get(preset) ?? new Semaphore(EXPANSIONS_AT_ONCE)
    this.#expansions.set(preset, expansions)
    return expansions.runExclusive(() => this.#run<Handle>(job, ownedBuffers(upload)))
  }

  /** Takes charge of a handle. Freeing gigabytes takes a while, so a thread does it. */
  own(preset: PresetName, handle: Handle, onReleased?: () => void): Resource {
    return new Resource(handle, () => {
      this.callFor(preset, 'release', [handle])
        .catch(() => this.addon(preset).release(handle))
        .then(onReleased)
    })
  }

  /** Lets running jobs end first. */
  close(): Promise<void> {
    return this.threads.close({ force: true })
  }

  async #run<T>(job: AddonJob, moved: Iterable<ArrayBuffer> = []): Promise<Done<T>> {
    this.addon(job.preset)
    const running = this.threads.run(job, { transferList: [...moved] as never })
    return unwrap(await running.catch(threadFailed))
  }
}
