import type { Manifest } from '@blindkv/shared'
import { manifestIds } from '@blindkv/shared'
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
  readonly idFor: Build['idFor']
  readonly dictionary: Build['dictionary']
  readonly state: AccessState
  readonly parts = new Map<string, ResidentPart>()
  readonly plans: readonly PlannedPart[]

  private constructor({ manifest, state, parts, dictionary }: Blueprint) {
    this.manifest = manifest
    this.idFor = manifestIds(manifest)
    this.dictionary = async () => dictionary
    this.state = state
    this.plans = parts
  }

  /** Undefined if a part does not fit its layout. `pending` is a batch that is not stored yet. */
  static build(
    host: Host,
    blueprint: Blueprint,
    pending?: RowChunk,
  ): Promise<ResidentTable | undefined> {
    return new ResidentTable(blueprint).#fill(host, blueprint, blueprint.parts, pending)
  }

  /** All but the rows, which it must then take over from the table that serves. */
  static buildDerived(host: Host, blueprint: Blueprint): Promise<ResidentTable | undefined> {
    return new ResidentTable(blueprint).#fill(host, blueprint, blueprint.parts.slice(1))
  }

  async #fill(
    host: Host,
    { name, chunksOf }: Blueprint,
    plans: readonly PlannedPart[],
    pending?: RowChunk,
  ): Promise<this | undefined> {
    try {
      for (const plan of plans) {
        host.memory.check(name, plan)
        const batch = plan.name === 'rows' ? pending : undefined
        const part = await ResidentPart.build(host, plan, chunksOf(plan.name), batch)
        if (!part) return undefined
        this.parts.set(plan.name, part)
      }
      return this
    } finally {
      if (this.parts.size < plans.length) this.discard()
    }
  }

  /** Keeps the other's rows, and releases the rest of it. */
  takeOver(other: ResidentTable): void {
    other.rows.retain()
    this.parts.set('rows', other.rows)
    other.release()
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
