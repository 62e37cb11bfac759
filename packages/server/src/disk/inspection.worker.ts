import { promisify } from 'node:util'
import { BlindKvError, toErrorBody } from '@blindkv/shared'
import { inferContent } from '../kinds/index.ts'
import { decodeRows } from '../rows/chunk.ts'
import { damaged } from './digest.ts'
import type { Depth, Finding } from './inspection.ts'
import { withSnapshot } from './snapshot.ts'
import type { Snapshot, TableInfo, TableLocation } from './types.ts'

/** Format 1 did not record a table's content, and its layouts are for protocol 1. */
export function upgradedInfo(snapshot: Snapshot): TableInfo {
  const { layout: _, ...info } = snapshot.info
  const [first = new Uint8Array()] = snapshot.chunks()
  return { ...info, content: inferContent(info, [...decodeRows(first)]) }
}

function examine(location: TableLocation, depth: Depth): Promise<Finding> {
  return withSnapshot(location, (snapshot) => ({
    digest: depth === 'whole' ? snapshot.verify() : undefined,
    info: snapshot.digest === undefined ? upgradedInfo(snapshot) : snapshot.info,
  }))
}

process.once('message', async (job: { locations: TableLocation[]; depth: Depth }) => {
  const send = promisify((message: unknown, sent: (error: Error | null) => void) =>
    process.send?.(message, sent),
  )
  for (const location of job.locations) {
    const result = await examine(location, job.depth).catch((error: Error) =>
      toErrorBody(error instanceof BlindKvError ? error : damaged(location, error.message)),
    )
    await send(result)
  }
  process.exit()
})
