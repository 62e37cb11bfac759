import { on } from 'node:events'
import { type MessagePort, parentPort, workerData } from 'node:worker_threads'
import type { TableSettings } from '@blindkv/shared'
import { failure } from '../errors.ts'
import type { RowChunk } from '../rows/chunk.ts'
import type { TableWriter } from './table-writer.ts'
import { createTableWriter } from './table-writer.ts'
import type { TableLocation } from './types.ts'

export type StagingJob =
  | { step: 'begin'; location: TableLocation; settings: TableSettings }
  | { step: 'add'; rows: RowChunk }
  | { step: 'finish' | 'abandon' }

const port = parentPort as MessagePort
const abandoned: Int32Array = workerData
let writer: TableWriter | undefined

async function run(job: StagingJob): Promise<void> {
  if (job.step === 'begin') writer = createTableWriter(job.location, job.settings)
  else if (job.step === 'add') {
    writer?.addChunk(job.rows)
    await writer?.spill()
  } else if (job.step === 'finish') await writer?.finish()
  else await writer?.abandon()
}

for await (const [job] of on(port, 'message')) {
  const result = await run(job).then(() => ({}), failure)
  if (job.step === 'abandon') {
    Atomics.store(abandoned, 0, 1)
    Atomics.notify(abandoned, 0)
  }
  port.postMessage(result)
}
