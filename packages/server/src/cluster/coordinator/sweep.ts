import { createdAt } from '../storage/blobs.ts'
import { blobsOf, type Definition, ownerOf } from '../storage/definition.ts'
import type { TableLog } from '../storage/table-log.ts'

/** A younger blob may belong to an import that is still going on. */
const ABANDONED_MILLISECONDS = 24 * 3_600_000

/** Deletes the blobs that crashed coordinators left behind. */
export async function sweepBlobs(log: TableLog, definitions: readonly Definition[]): Promise<void> {
  const needed = new Set(definitions.flatMap(blobsOf))
  const writers = definitions.map((definition) => `${ownerOf(definition, 'write')}.`)
  const abandoned = (await log.blobs.list()).filter(
    (id) =>
      Date.now() - createdAt(id) > ABANDONED_MILLISECONDS &&
      !needed.has(id) &&
      !writers.some((owner) => id.startsWith(owner)),
  )
  await log.blobs.remove(abandoned)
}
