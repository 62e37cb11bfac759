import type { RecordsKind } from '@blindkv/shared'
import { movedOutcome } from '../../addon/job.ts'
import type { RowChunk } from '../../rows/chunk.ts'
import { deriveParts } from './derive.ts'

export default function run({ chunks, kind }: { chunks: RowChunk[]; kind: RecordsKind }): unknown {
  return movedOutcome(() => deriveParts(chunks, kind))
}
