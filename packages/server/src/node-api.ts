import type { Registry } from 'prom-client'
import type { Epochs } from './access/epochs.ts'
import { type TableGrants, tableGrants } from './access/grants.ts'
import { chunkRows } from './rows/streams.ts'
import { encodeWrites, type Put, rowsOf, type Value, type Write } from './rows/writes.ts'
import { checkBatchSize } from './tables/admit.ts'
import type { Refreshes } from './tables/refreshes.ts'
import type { ReplaceOptions } from './tables/replacement.ts'
import { parseReplaceOptions } from './tables/replacement.ts'
import type { Replacements } from './tables/replacements-under-way.ts'
import type { Service, TableSummary } from './tables/service.ts'

/** Each write resolves to the table's new version, once it is on disk and lookups see it. */
export interface WritableTable extends TableGrants {
  put(key: string, value: Value): Promise<number>
  delete(key: string): Promise<number>
  /** All or none. */
  batch(writes: readonly Write[]): Promise<number>
  /** Resolves when `search` and `find` see every write so far. They would by themselves, soon. */
  refresh(): Promise<void>
  /** Creates the table or replaces it whole, while lookups go on. */
  replace(rows: Iterable<Put> | AsyncIterable<Put>, options?: ReplaceOptions): Promise<TableSummary>
  drop(): Promise<void>
}

/** `app.blindkv`. */
export interface BlindKv {
  /** Settles when the tables are in memory. Calls and requests wait for it by themselves. */
  readonly loaded: Promise<void>
  readonly metrics: Registry
  /** Throws if a lookup could not be answered now. */
  checkReady(): Promise<void>
  table(name: string): WritableTable
  tables(): Promise<TableSummary[]>
}

interface Parts {
  readonly service: Service
  readonly epochs: Epochs
  readonly refreshes: Refreshes
  readonly replacements: Replacements
}

function writableTable(
  { service, epochs, refreshes, replacements }: Parts,
  name: string,
): WritableTable {
  async function batch(writes: readonly Write[]): Promise<number> {
    const rows = encodeWrites(writes)
    checkBatchSize(rows)
    await service.loaded
    return refreshes.write(name, rows)
  }
  return {
    ...tableGrants(service, epochs, name),
    batch,
    put: (key, value) => batch([{ key, value }]),
    delete: (key) => batch([{ key, delete: true }]),
    refresh: () => refreshes.now(name),
    async replace(rows, options = {}) {
      await service.loaded
      return replacements.run(chunkRows(rowsOf(rows)), (chunks) =>
        service.replace(name, parseReplaceOptions(options), chunks),
      )
    },
    drop: () => service.loaded.then(() => service.drop(name)),
  }
}

export function createNodeApi(parts: Parts, metrics: Registry): BlindKv {
  const { service } = parts
  return {
    loaded: service.loaded,
    metrics,
    checkReady: () => service.checkReady(),
    table: (name) => writableTable(parts, name),
    tables: () => service.loaded.then(() => service.tables()),
  }
}
