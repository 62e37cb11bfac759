import type { Engine } from '@blindkv/shared'
import type { Answerer, PendingLookup } from './answerer.ts'
import type { Lane, LaneLimits } from './lane.ts'
import { SlicingLane } from './slicing-lane.ts'

/** Bucket queries share a pass over the table. Equality queries have nothing to share. */
const JOBS: Record<Engine, Omit<LaneLimits, 'waitingRequests'>> = {
  bucket: { queriesPerPass: 4, queriesPerJob: 16 },
  equality: { queriesPerPass: 1, queriesPerJob: 1 },
}

/** Each engine has its own lane, so that slow equality jobs never hold up bucket lookups. */
export class Scheduler {
  readonly lanes = new Map<string, Lane>()

  constructor(waitingRequests: number, LaneKind: new (limits: LaneLimits) => Lane = SlicingLane) {
    for (const [engine, jobs] of Object.entries(JOBS)) {
      this.lanes.set(engine, new LaneKind({ ...jobs, waitingRequests }))
    }
  }

  submit(table: Answerer, lookup: PendingLookup): Promise<Uint8Array> {
    return (this.lanes.get(table.manifest.layout.engine) as Lane).submit(table, lookup)
  }
}
