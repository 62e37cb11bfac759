import { Semaphore } from 'async-mutex'
import { Threads } from '../pool/threads.ts'
import type { TableLocation, TableSettings } from '../store/types.ts'
import { type Chunks, forEachChunk } from './chunks.ts'
import type { StagingJob } from './staging.worker.ts'

/** Bounds the threads. It is above the routes' own bound, so that Node code always has room. */
const uploads = new Semaphore(10)

/** Stores a whole table aside. Its writer is synchronous, so it gets a thread to itself. */
export async function stageTable(
  location: TableLocation,
  settings: TableSettings,
  chunks: Chunks,
): Promise<void> {
  const [, release] = await uploads.acquire()
  const thread = new Threads('staging', 1, 1)
  const run = (job: StagingJob): Promise<void> => thread.run(job)
  try {
    await run({ step: 'begin', location, settings })
    await forEachChunk(chunks, (rows) => run({ step: 'add', rows }))
    await run({ step: 'finish' })
  } finally {
    await run({ step: 'abandon' })
      .finally(release)
      .finally(() => thread.close())
  }
}
