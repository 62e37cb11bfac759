import { on } from 'node:events'
import { Worker } from 'node:worker_threads'
import type { TableSettings } from '@blindkv/shared'
import { Semaphore } from 'async-mutex'
import { threadFailed } from '../addon/job.ts'
import { unwrap } from '../errors.ts'
import { workerFile } from '../package-files.ts'
import { type Chunks, forEachChunk } from '../rows/streams.ts'
import type { StagingJob } from './staging.worker.ts'
import type { TableLocation } from './types.ts'

/** Bounds the threads. It is above the routes' own bound, so that Node code always has room. */
const uploads = new Semaphore(10)
const LONGEST_EXIT_MILLISECONDS = 10_000

/** One table's writer. Not in a pool, whose queue stands still once the process is exiting. */
class StagingThread {
  static readonly #open = new Set<StagingThread>()
  /** Set to 1 when the thread's transaction has ended for good. */
  readonly #abandoned = new Int32Array(new SharedArrayBuffer(4))
  // The host's loaders and `--input-type` do not suit a built file.
  readonly #worker = new Worker(workerFile('staging'), {
    workerData: this.#abandoned,
    execArgv: [],
  })
  readonly #results = on(this.#worker, 'message')

  static {
    // A thread that is torn down inside an LMDB transaction waits for itself, and so the process
    // would never end, nor free its data folder.
    process.on('exit', () => {
      for (const thread of StagingThread.#open) {
        thread.#worker.postMessage({ step: 'abandon' } satisfies StagingJob)
        Atomics.wait(thread.#abandoned, 0, 0, LONGEST_EXIT_MILLISECONDS)
      }
    })
  }

  constructor() {
    StagingThread.#open.add(this)
  }

  async run(job: StagingJob): Promise<void> {
    this.#worker.postMessage(job)
    // A crash rejects one result, and leaves the later ones empty.
    const { value } = await this.#results.next().catch(threadFailed)
    unwrap(value?.[0] ?? {})
  }

  async close(): Promise<void> {
    await this.run({ step: 'abandon' }).finally(() => {
      StagingThread.#open.delete(this)
      return this.#worker.terminate()
    })
  }
}

/** Stores a whole table aside. Its writer is synchronous, so it gets a thread to itself. */
export function stageTable(
  location: TableLocation,
  settings: TableSettings,
  chunks: Chunks,
): Promise<void> {
  return uploads.runExclusive(async () => {
    const thread = new StagingThread()
    try {
      await thread.run({ step: 'begin', location, settings })
      await forEachChunk(chunks, (rows) => thread.run({ step: 'add', rows }))
      await thread.run({ step: 'finish' })
    } finally {
      await thread.close()
    }
  })
}
