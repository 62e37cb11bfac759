import { manifestId } from '@blindkv/shared'
import { encodingFor, type RowEncoding } from '../../access/encoding.ts'
import { unknownTable } from '../../disk/store.ts'
import { countLengths, sortedLengths } from '../../rows/histogram.ts'
import { costOf } from '../../tables/blueprint.ts'
import type { TableSummary } from '../../tables/service.ts'
import { whileSuperseded } from '../storage/blobs.ts'
import { type Definition, type Details, describeParts, readDetails } from '../storage/definition.ts'
import { mergeTable } from '../storage/merge.ts'
import { type Cluster, RemoteTable } from './remote-table.ts'

interface Entry {
  readonly definition: Definition
  readonly remote: RemoteTable
}

export interface OpenEntry extends Entry, Details {
  readonly encoding: RowEncoding
}

/** Reads tables' definitions from the log. What it remembers only saves work. */
export class Catalogue {
  readonly #cluster: Cluster
  readonly #remotes = new Map<string, RemoteTable>()
  readonly #opened = new Map<string, OpenEntry>()

  constructor(cluster: Cluster) {
    this.#cluster = cluster
  }

  /** The layout last seen, which may be out of date. */
  remembered(name: string): RemoteTable | undefined {
    return this.#remotes.get(name)
  }

  async read(name: string): Promise<Entry> {
    const { definition } = await this.#cluster.log.head(name)
    let remote = this.#remotes.get(name)
    if (!definition) {
      this.#remotes.delete(name)
      this.#opened.delete(name)
      throw unknownTable(name)
    }
    // The scheduler knows the cost of a query by this object, so it is kept while the layout is.
    if (remote?.manifestId !== manifestId(definition.manifest)) {
      remote = new RemoteTable(this.#cluster, definition)
      this.#remotes.set(name, remote)
    }
    return { definition, remote }
  }

  /** With the details that a lookup does not need. */
  open(name: string): Promise<OpenEntry> {
    const { log, pool } = this.#cluster
    return whileSuperseded(async () => {
      const entry = await this.read(name)
      const known = this.#opened.get(name)
      if (known?.definition.details.id === entry.definition.details.id) return known
      const details = await readDetails(log.blobs, entry.definition)
      const opened = { ...entry, ...details, encoding: encodingFor(details.state, pool) }
      this.#opened.set(name, opened)
      return opened
    })
  }

  /** Only a pass over the snapshot can tell which of the log's puts added a row. */
  summary(name: string): Promise<TableSummary> {
    return whileSuperseded(() => this.#summarize(name))
  }

  async #summarize(name: string): Promise<TableSummary> {
    const { log, pool } = this.#cluster
    const { definition, state, lengths: ofSnapshot } = await this.open(name)
    const version = await log.latestVersion()
    const merge = await mergeTable(log, definition, version)
    const counts = new Map<number, number>()
    if (merge.changed) for await (const chunk of merge.chunks()) countLengths(counts, chunk)
    const lengths = merge.changed ? sortedLengths(counts) : ofSnapshot
    const cost = costOf(await describeParts(pool, definition, { state, lengths }))
    const rows = lengths.reduce((total, [, count]) => total + count, 0)
    return { name, ...definition.settings, rows, version, ...cost }
  }
}
