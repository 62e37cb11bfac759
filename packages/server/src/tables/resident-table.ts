import type { Manifest } from '@blindkv/shared'
import { manifestId } from '@blindkv/shared'
import type { AccessState } from '../access/state.ts'
import type { Build } from '../lookups/answerer.ts'
import type { RowChunk } from '../rows/chunk.ts'
import type { LengthHistogram } from '../rows/histogram.ts'
import type { Blueprint, PlannedPart } from './blueprint.ts'
import { planPart } from './blueprint.ts'
import type { Host } from './resident-part.ts'
import { ResidentPart } from './resident-part.ts'

/** One build of a table, or of a shard, in this process's memory: its parts, under one manifest. */
export class ResidentTable implements Build {
  readonly manifest: Manifest
  readonly manifestId: string
  readonly state: AccessState
  readonly parts = new Map<string, ResidentPart>()
  readonly plans: readonly PlannedPart[]

  private constructor({ manifest, state, parts }: Blueprint) {
    this.manifest = manifest
    this.manifestId = manifestId(manifest)
    this.state = state
    this.plans = parts
  }

  /** Undefined if a part does not fit its layout. `pending` is a batch that is not stored yet. */
  static async build(
    host: Host,
    blueprint: Blueprint,
    pending?: RowChunk,
  ): Promise<ResidentTable | undefined> {
    const table = new ResidentTable(blueprint)
    try {
      for (const plan of blueprint.parts) {
        host.memory.check(blueprint.name, plan)
        const batch = plan.name === 'rows' ? pending : undefined
        const part = await ResidentPart.build(host, plan, blueprint.chunksOf(plan.name), batch)
        if (!part) return undefined
        table.parts.set(plan.name, part)
      }
      return table
    } finally {
      if (table.parts.size < blueprint.parts.length) table.discard()
    }
  }

  get rows(): ResidentPart {
    return this.parts.get('rows') as ResidentPart
  }

  release(): void {
    for (const part of this.parts.values()) part.release()
  }

  /** Releases it, and counts its memory as free at once, for the build that takes its place. */
  discard(): void {
    for (const part of this.parts.values()) part.discard()
  }
}

/** Before a write: reserves memory for a next build from stored rows of these lengths, or throws. */
export async function reserveRoom(
  { pool, memory }: Host,
  name: string,
  [rows, ...derived]: readonly PlannedPart[],
  lengths: LengthHistogram,
): Promise<void> {
  const next = [await planPart(pool, { ...rows, lengths }, rows.layout), ...derived]
  memory.checkLasting(name, next)
  memory.reserve(name, next)
}
