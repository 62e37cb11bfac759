import type { FastifyBaseLogger } from 'fastify'
import { ENGINE_TRAITS } from '../../engines/index.ts'
import { hasCode } from '../../errors.ts'
import type { RowChunk } from '../../rows/chunk.ts'
import { lengthsOf } from '../../rows/histogram.ts'
import { admitRows } from '../../tables/admit.ts'
import type { Backlog } from '../shard-calls.ts'
import type { Definition } from '../storage/definition.ts'
import type { Catalogue, OpenEntry } from './catalogue.ts'
import type { Cluster } from './remote-table.ts'

const MEBIBYTE = 2 ** 20
const MOST_WRITES = 2000
/** Past this many times the usual backlog, writers wait for the snapshot. */
const OVERDUE = 3

/** Appends writes to the log, and keeps the log short. */
export class Writer {
  readonly #cluster: Cluster
  readonly #catalogue: Catalogue
  readonly #logger: FastifyBaseLogger
  readonly #compactions = new Map<string, Promise<void>>()

  constructor(cluster: Cluster, catalogue: Catalogue, logger: FastifyBaseLogger) {
    this.#cluster = cluster
    this.#catalogue = catalogue
    this.#logger = logger
  }

  async write(table: string, given: RowChunk): Promise<number> {
    const { log, shards } = this.#cluster
    const entry = await this.#catalogue.open(table)
    const { definition, encoding } = entry
    const rows = await admitRows(given, definition.settings, encoding)
    await shards.askAll(definition.shards, 'checkRoom', { table, lengths: lengthsOf(rows) })
    // Such writes stay in the log, since a snapshot would show them to a worker that restarts.
    if (encoding.writes !== 'in place') return log.append(definition, rows)
    if (ENGINE_TRAITS[definition.settings.engine].growsAhead) await this.#growFor(entry, rows)
    const version = await log.append(definition, rows)
    // The write is durable and every lookup will ask for it, whatever fails from here on.
    await this.#followUp(table).catch((error) => this.#report(table, error))
    return version
  }

  /** Making room before a write lets lookups go on. After it they would have to wait. */
  async #growFor({ definition, remote }: OpenEntry, rows: RowChunk): Promise<void> {
    const { log, shards, revisions } = this.#cluster
    const table = definition.name
    const { manifestId } = remote
    const trial = { table, manifestId, end: await log.end(), rows }
    if ((await shards.askAll(definition.shards, 'tryWrite', trial)).every(Boolean)) return
    await revisions.rearrange(table, { from: manifestId, room: lengthsOf(rows) }).catch((error) => {
      // With no memory for both builds, the old one is freed after the write.
      if (!hasCode(error, 'TABLE_TOO_LARGE')) throw error
    })
  }

  /** Has the workers apply the write now, which regrows the table if it must. */
  async #followUp(table: string): Promise<void> {
    const { definition, remote } = await this.#catalogue.read(table)
    const [{ backlog }] = await remote.scatter()
    const due = backlogRatio(definition, backlog)
    if (due < 1) return
    const compaction =
      this.#compactions.get(table) ??
      this.#cluster.revisions
        .compact(definition)
        .catch((error) => this.#report(table, error))
        .finally(() => this.#compactions.delete(table))
    this.#compactions.set(table, compaction)
    if (due > OVERDUE) await compaction
  }

  #report(table: string, error: unknown): void {
    if (hasCode(error, 'STALE_MANIFEST')) return
    this.#logger.warn({ table, err: error }, 'upkeep after a write failed')
  }
}

/** 1 when a snapshot is due. Each rewrites the table, so a larger table waits for a longer log. */
function backlogRatio({ snapshot }: Definition, { writes, bytes }: Backlog): number {
  const limit = Math.min(Math.max(snapshot.bytes / 4, 4 * MEBIBYTE), 64 * MEBIBYTE)
  return Math.max(writes / MOST_WRITES, bytes / limit)
}
