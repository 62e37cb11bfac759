import { randomUUID } from 'node:crypto'
import type { TableSettings } from '@blindkv/shared'
import type { AccessState } from '../../access/state.ts'
import type { Pool } from '../../addon/pool.ts'
import type { RowChunk } from '../../rows/chunk.ts'
import { wholeChunks } from '../../rows/chunk.ts'
import type { LengthHistogram } from '../../rows/histogram.ts'
import { countLengths, sortedLengths } from '../../rows/histogram.ts'
import { type Chunks, mapChunks } from '../../rows/streams.ts'
import type { Blueprint, Placement } from '../../tables/blueprint.ts'
import { costOf, planTable } from '../../tables/blueprint.ts'
import { tooLarge } from '../../tables/memory-budget.ts'
import { createdAt } from '../storage/blobs.ts'
import type { Incarnation, MadeBlobs, StoredPart } from '../storage/definition.ts'
import {
  blobsMadeFor,
  blobsOf,
  type Definition,
  type Head,
  ownerOf,
  putDetails,
} from '../storage/definition.ts'
import { mergeTable } from '../storage/merge.ts'
import type { TableLog } from '../storage/table-log.ts'
import type { Shards } from './shards.ts'

/** The rows of a definition that is not yet published. */
export interface Contents
  extends Pick<
    Definition,
    | 'name'
    | 'generation'
    | 'createdAt'
    | 'settings'
    | 'snapshot'
    | 'snapshotVersion'
    | 'logStart'
    | 'retired'
  > {
  readonly lengths: LengthHistogram
}

export interface Arrangement extends Placement {
  /** The manifest that can answer no longer, whose memory workers may free first. */
  readonly outgrown?: string
}

interface Proposal {
  readonly definition: Definition
  readonly state: AccessState
}

/** Makes definitions, and puts them in the log. Of two at once, the log takes the first. */
export class Publisher {
  readonly #log: TableLog
  readonly #shards: Shards
  readonly #pool: Pool

  constructor(log: TableLog, shards: Shards, pool: Pool) {
    this.#log = log
    this.#shards = shards
    this.#pool = pool
  }

  /** Stores the snapshot of a new generation. */
  async upload(name: string, settings: TableSettings, chunks: Chunks): Promise<Contents> {
    const table = { name, generation: randomUUID() }
    const stored = await this.#putSnapshot(table, chunks)
    const version = await this.#log.latestVersion()
    return {
      ...table,
      ...stored,
      createdAt: Date.now(),
      settings,
      snapshotVersion: version,
      logStart: version,
      retired: [],
    }
  }

  /** Folds the log into a new snapshot. With no writes to fold, the old one serves again. */
  async fold(definition: Definition, lengths: LengthHistogram): Promise<Contents> {
    const version = await this.#log.latestVersion()
    const merge = await mergeTable(this.#log, definition, version)
    if (!merge.changed) return { ...definition, lengths }
    return {
      ...definition,
      ...(await this.#putSnapshot(definition, merge.chunks())),
      snapshotVersion: version,
      logStart: definition.snapshotVersion,
      retired: [definition.snapshot.id, ...merge.writeBlobs],
    }
  }

  /** Finds layouts that fit on every worker that is up. They keep their builds of them. */
  async arrange(
    { lengths, ...contents }: Contents,
    earlier: AccessState,
    { outgrown, ...placement }: Arrangement,
  ): Promise<Proposal> {
    const { blobs } = this.#log
    const { backend, shards } = placement
    const chunks = (): Chunks => wholeChunks(blobs.read(contents.snapshot))
    let stored: MadeBlobs | undefined
    const propose = async (blueprint: Blueprint): Promise<Proposal | undefined> => {
      const { manifest, state, parts, dictionary } = blueprint
      stored ??= {
        details: await putDetails(blobs, contents, { state, lengths }),
        derived: await this.#putDerived(contents, blueprint),
        dictionary: dictionary && (await blobs.put(ownerOf(contents, 'table'), [dictionary])),
      }
      const { memoryBytes } = costOf(parts)
      const derivedFrom = parts.length > 1 ? contents.snapshot.id : undefined
      const definition = {
        ...contents,
        ...stored,
        derivedFrom,
        manifest,
        backend,
        shards,
        memoryBytes,
      }
      const fits = await this.#shards.askReplicas(shards, 'prepare', { definition, outgrown })
      for (const [shard, answers] of fits.entries()) {
        if (answers.length === 0) await this.#checkStoppedWorker(shard, definition)
      }
      return fits.flat().every(Boolean) ? { definition, state } : undefined
    }
    try {
      return await planTable(
        this.#pool,
        { ...contents, state: earlier, lengths, chunks },
        placement,
        propose,
      )
    } catch (error) {
      if (stored) await blobs.remove(blobsMadeFor(stored))
      throw error
    }
  }

  async #putDerived(table: Incarnation, blueprint: Blueprint): Promise<Definition['derived']> {
    const stored: Record<string, StoredPart> = {}
    for (const { name } of blueprint.parts.slice(1)) {
      stored[name] = await this.#putSnapshot(table, blueprint.chunksOf(name))
    }
    return stored
  }

  /** A shard whose workers are down is held to the memory of the one that started last. */
  async #checkStoppedWorker(shard: number, next: Definition): Promise<void> {
    const limit = await this.#log.workerMemory(shard)
    if (limit === undefined) return
    const kept = (await this.#log.definitions())
      .filter(({ name, shards }) => name !== next.name && shard < shards)
      .reduce((total, { memoryBytes }) => total + memoryBytes, 0)
    if (kept + next.memoryBytes <= limit) return
    throw tooLarge(
      next.name,
      next.memoryBytes,
      `on the stopped worker of shard ${shard}`,
      limit - kept,
    )
  }

  /** Publishes a definition, or a drop, and deletes what only its forerunner needed. */
  async commit(name: string, head: Head, next?: Definition): Promise<boolean> {
    const { blobs } = this.#log
    const old = head.definition
    const logStart = next?.logStart ?? (await this.#log.latestVersion())
    if (!(await this.#log.define(name, head, next))) return false
    await this.#log.trim(name, logStart)
    const whole = old && old.generation !== next?.generation
    const ids = whole ? await blobs.list(`${ownerOf(old, '*')}.*`).catch(() => []) : blobsOf(old)
    await blobs.remove(ids.filter((id) => !blobsOf(next).includes(id)))
    return true
  }

  /** Deletes blobs that were made for a definition which failed, unless the table needs them. */
  async discard(name: string, made: readonly string[]): Promise<void> {
    const needed = blobsOf((await this.#log.head(name)).definition)
    const ids = made.filter((id) => !needed.includes(id))
    await this.#log.blobs.remove(ids)
  }

  async #putSnapshot(table: Incarnation, chunks: Chunks): Promise<StoredPart> {
    const counts = new Map<number, number>()
    const counted = mapChunks(chunks, async (rows: RowChunk) => {
      countLengths(counts, rows)
      return rows
    })
    const snapshot = await this.#log.blobs.put(ownerOf(table, 'table'), counted)
    return { snapshot, lengths: sortedLengths(counts) }
  }
}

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
