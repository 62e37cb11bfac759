import { familyOf } from '@blindkv/shared'
import { ENGINE_TRAITS } from '../engines/index.ts'
import type { Answerer, PendingLookup } from './answerer.ts'
import type { Lane, LaneLimits } from './lane.ts'
import { SlicingLane } from './slicing-lane.ts'

/** Each engine has its own lane, so that slow equality jobs never hold up bucket lookups. */
export class Scheduler {
  readonly lanes = new Map<string, Lane>()

  constructor(waitingRequests: number, LaneKind: new (limits: LaneLimits) => Lane = SlicingLane) {
    for (const [engine, traits] of Object.entries(ENGINE_TRAITS)) {
      this.lanes.set(engine, new LaneKind({ ...traits, waitingRequests }))
    }
  }

  submit(table: Answerer, lookup: PendingLookup): Promise<Uint8Array> {
    return (this.lanes.get(familyOf(table.layout.engine)) as Lane).submit(table, lookup)
  }
}
