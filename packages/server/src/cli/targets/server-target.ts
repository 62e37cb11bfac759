import { join } from 'node:path'
import type { Manifest, TableSettings } from '@blindkv/shared'
import { readOnlyTable, writeBackup } from '../../backup/tables.ts'
import { wholeChunks } from '../../rows/chunk.ts'
import type { OpenCopy, TableCopy } from '../../tables/copy.ts'
import { settingsFor } from '../../tables/replacement.ts'
import type { TableSummary } from '../../tables/service.ts'
import { adminDownload, adminJson, adminRequest, tablePath } from '../admin-client.ts'
import { scratchFolder } from '../files.ts'
import type { ServerFlags } from '../options.ts'
import type { Import, Target } from './target.ts'

interface Listing {
  readonly tables: TableSummary[]
  readonly damaged?: string[]
}

const list = (server: ServerFlags, query = ''): Promise<Listing> =>
  adminJson(server, 'GET', `/v1/tables${query}`)

function queryOf(settings: Partial<TableSettings>): URLSearchParams {
  return new URLSearchParams(
    Object.entries(settings).flatMap(([setting, value]): [string, string][] =>
      value === undefined
        ? []
        : [[setting, typeof value === 'string' ? value : JSON.stringify(value)]],
    ),
  )
}

/** The file is checked whole on this machine, where its line numbers are known, and then sent. */
async function beginImport(
  server: ServerFlags,
  name: string,
  options: Partial<TableSettings>,
): Promise<Import> {
  // This also finds a wrong URL or token before the file is read.
  const previous = (await list(server, '?brief=true')).tables.find((table) => table.name === name)
  const settings = settingsFor(options, previous)
  const location = join(scratchFolder(), 'table')
  // The keys are normalised here, so the case rule that did it goes along with those named.
  const named = { ...options, ...(previous && { ignoreCase: settings.ignoreCase }) }
  return {
    settings,
    tableExists: previous !== undefined,
    location,
    async commit(track, kind = options.kind) {
      const { withSnapshot } = await import('../../disk/snapshot.ts')
      const path = `${tablePath(name)}?${queryOf({ ...named, kind })}`
      const cost = await withSnapshot(location, (snapshot) =>
        adminJson<TableSummary>(server, 'PUT', path, { body: track('Sending', snapshot) }),
      )
      if (kind?.name !== 'records') return cost
      // The table is replaced by now, so a refusal to show it must not read as a failed import.
      const manifest = await adminJson<Manifest>(server, 'GET', tablePath(name)).catch(
        () => undefined,
      )
      return { ...cost, manifest }
    },
    async close() {},
  }
}

async function copy(server: ServerFlags, name: string): Promise<OpenCopy> {
  const download = adminDownload(server, tablePath(name, 'backup'))
  const table = await readOnlyTable(download)
  return { ...table, [Symbol.asyncDispose]: async () => void (await download.return(undefined)) }
}

async function restore(server: ServerFlags, table: TableCopy, force: boolean): Promise<number> {
  const path = `${tablePath(table.name, 'backup')}?force=${force}`
  return (await adminJson<TableSummary>(server, 'PUT', path, { body: writeBackup([table]) })).rows
}

export function serverTarget(server: ServerFlags): Target {
  return {
    tables: async () => (await list(server)).tables,
    async tableNames() {
      const { tables, damaged = [] } = await list(server, '?brief=true')
      return [...tables.map(({ name }) => name), ...damaged]
    },
    copy: (name) => copy(server, name),
    export: (name) => wholeChunks(adminDownload(server, tablePath(name, 'rows'))),
    async drop(name) {
      await (await adminRequest(server, 'DELETE', tablePath(name))).arrayBuffer()
    },
    beginImport: (name, options) => beginImport(server, name, options),
    beginRestore: async () => ({
      restore: (table, force) => restore(server, table, force),
      async [Symbol.asyncDispose]() {},
    }),
  }
}
