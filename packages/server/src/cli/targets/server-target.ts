import { mkdtempSync, rmSync } from 'node:fs'
import { constants, tmpdir } from 'node:os'
import { join } from 'node:path'
import type { TableSettings } from '@blindkv/shared'
import { wholeChunks } from '../../rows/chunk.ts'
import { settingsFor } from '../../tables/replacement.ts'
import type { TableSummary } from '../../tables/service.ts'
import { adminJson, adminRequest, tablePath } from '../admin-client.ts'
import type { ServerFlags } from '../options.ts'
import type { Import, Target } from './target.ts'

async function listTables(server: ServerFlags, query = ''): Promise<TableSummary[]> {
  return (await adminJson<{ tables: TableSummary[] }>(server, 'GET', `/v1/tables${query}`)).tables
}

/** A folder that is gone when the process ends, even if it is interrupted. */
function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'blindkv-import-'))
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }))
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.once(signal, () => process.exit(128 + constants.signals[signal]))
  }
  return folder
}

/** The file is checked whole on this machine, where its line numbers are known, and then sent. */
async function beginImport(
  server: ServerFlags,
  name: string,
  options: Partial<TableSettings>,
): Promise<Import> {
  // This also finds a wrong URL or token before the file is read.
  const previous = (await listTables(server, '?brief=true')).find((table) => table.name === name)
  const settings = settingsFor(options, previous)
  const location = join(scratchFolder(), 'table')
  // The keys are normalised here, so the case rule that did it goes along with those named.
  const named = Object.entries({ ...options, ...(previous && { ignoreCase: settings.ignoreCase }) })
  const query = new URLSearchParams(
    named.flatMap(([setting, value]): [string, string][] =>
      value === undefined
        ? []
        : [[setting, typeof value === 'string' ? value : JSON.stringify(value)]],
    ),
  )
  return {
    settings,
    tableExists: previous !== undefined,
    location,
    async commit(track) {
      const { withSnapshot } = await import('../../disk/snapshot.ts')
      const path = `${tablePath(name)}?${query}`
      return withSnapshot(location, (snapshot) =>
        adminJson<TableSummary>(server, 'PUT', path, { body: track('Sending', snapshot) }),
      )
    },
    async close() {},
  }
}

export function serverTarget(server: ServerFlags): Target {
  return {
    tables: () => listTables(server),
    async *export(name) {
      const { body } = await adminRequest(server, 'GET', tablePath(name, 'rows'))
      yield* wholeChunks(body as AsyncIterable<Uint8Array>)
    },
    async drop(name) {
      await (await adminRequest(server, 'DELETE', tablePath(name))).arrayBuffer()
    },
    beginImport: (name, options) => beginImport(server, name, options),
  }
}
