import type { Engine } from '@blindkv/shared'
import type { Answerer, PendingLookup } from './answerer.ts'
import { Lane } from './lane.ts'

/** Bucket queries share a pass over the table. Equality queries have nothing to share. */
const QUERIES_PER_JOB: Record<Engine, number> = { bucket: 16, equality: 1 }

/**
 * Lanes run side by side. Each engine has its own, so that slow equality jobs never hold up bucket
 * lookups, and a second one for long requests, which cannot be split: they see one version.
 */
export class Scheduler {
  readonly lanes = new Map<string, Lane>()

  constructor(waitingRequests: number, runningJobs: number) {
    for (const [engine, queriesPerJob] of Object.entries(QUERIES_PER_JOB)) {
      for (const name of [engine, `${engine}-bulk`]) {
        this.lanes.set(name, new Lane({ queriesPerJob, waitingRequests, runningJobs }))
      }
    }
  }

  submit(table: Answerer, lookup: PendingLookup): Promise<Uint8Array> {
    const { engine } = table.manifest.layout
    const name = lookup.count > QUERIES_PER_JOB[engine] ? `${engine}-bulk` : engine
    return (this.lanes.get(name) as Lane).submit(table, lookup)
  }
}
