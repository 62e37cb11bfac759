import { promisify } from 'node:util'
import { BlindKvError, toErrorBody } from '@blindkv/shared'
import { inferKind } from '../kinds/index.ts'
import { damaged } from './digest.ts'
import type { Depth, Finding } from './inspection.ts'
import type { Snapshot } from './snapshot.ts'
import { withSnapshot } from './snapshot.ts'
import type { TableInfo, TableLocation } from './types.ts'

/** Format 1 did not record a table's kind, and its layout is for protocol 1. */
async function upgradedInfo(snapshot: Snapshot): Promise<TableInfo> {
  const { layout: _, ...info }: TableInfo & { layout?: unknown } = snapshot.info
  return { ...info, kind: await inferKind(info, snapshot.chunks()) }
}

function examine(location: TableLocation, depth: Depth): Promise<Finding> {
  return withSnapshot(location, async (snapshot) => ({
    digest: depth === 'whole' ? snapshot.verify() : undefined,
    info: snapshot.digest === undefined ? await upgradedInfo(snapshot) : snapshot.info,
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
