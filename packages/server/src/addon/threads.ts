import { existsSync } from 'node:fs'
import { BlindKvError } from '@blindkv/shared'
import { Piscina } from 'piscina'
import { workerFile } from '../package-files.ts'
import type { JobResult } from './job.ts'

const IDLE_MILLISECONDS = 60_000

/** Worker threads that run one `*.worker.ts` file. Piscina replaces any that crash. */
export class Threads {
  readonly piscina: Piscina

  constructor(name: string, minThreads: number, maxThreads: number) {
    const filename = workerFile(name)
    // Piscina would start threads that fail, for ever.
    if (!existsSync(filename)) {
      throw new BlindKvError('ADDON_MISSING', `${filename} is missing: run \`npm run build\``)
    }
    this.piscina = new Piscina({
      filename,
      minThreads,
      maxThreads,
      idleTimeout: IDLE_MILLISECONDS,
      recordTiming: false,
      // The host's loaders and `--input-type` do not suit a built file.
      execArgv: [],
    })
    // An idle thread's crash fails no job, and must not end the process.
    this.piscina.on('error', () => {})
  }

  async run<T>(job: unknown, moved: Iterable<ArrayBuffer> = []): Promise<T> {
    const result: JobResult<T> = await this.piscina
      .run(job, { transferList: [...moved] as never })
      .catch((error: Error) => {
        throw new BlindKvError('JOB_LOST', `a worker thread failed: ${error.message}`)
      })
    if (result.error) throw new BlindKvError(result.error.code, result.error.message)
    return result.value as T
  }

  /** Lets running jobs end first. */
  close(): Promise<void> {
    return this.piscina.close({ force: true })
  }
}
