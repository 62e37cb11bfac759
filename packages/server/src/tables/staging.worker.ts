import type { RowChunk } from '../native/addon-types.ts'
import { runJob } from '../pool/job.ts'
import { createTableWriter } from '../store/table-writer.ts'
import type { TableLocation, TableSettings, TableWriter } from '../store/types.ts'

export type StagingJob =
  | { step: 'begin'; location: TableLocation; settings: TableSettings }
  | { step: 'add'; rows: RowChunk }
  | { step: 'finish' | 'abandon' }

let writer: TableWriter | undefined

export default function run(job: StagingJob): Promise<unknown> {
  return runJob(async () => {
    if (job.step === 'begin') writer = createTableWriter(job.location, job.settings)
    else if (job.step === 'abandon') await writer?.abandon()
    else if (!writer) throw new Error('the thread that was storing the table has crashed')
    else if (job.step === 'add') writer.addChunk(job.rows)
    else await writer.finish()
  })
}
