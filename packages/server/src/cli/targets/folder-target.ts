import type { TableSettings } from '@blindkv/shared'
import { encodingFor } from '../../access/encoding.ts'
import { accessRecord, storedAccessState } from '../../access/state.ts'
import { loadAddon } from '../../addon/load.ts'
import type { Runner } from '../../addon/pool.ts'
import { remove } from '../../disk/folder.ts'
import { inspect } from '../../disk/inspection.ts'
import { openSnapshot } from '../../disk/snapshot.ts'
import type { Store } from '../../disk/store.ts'
import { findTables, openStore, unknownTable } from '../../disk/store.ts'
import type { TableLocation } from '../../disk/types.ts'
import type { TableCost } from '../../tables/blueprint.ts'
import { costOf, planTable } from '../../tables/blueprint.ts'
import type { Destination } from '../../tables/replacement.ts'
import { Replacement, storedPredecessor } from '../../tables/replacement.ts'
import type { Import, ListedTable, Target } from './target.ts'

const onThisThread: Runner = {
  call: async (name, ...args) => Reflect.apply(loadAddon()[name], undefined, args),
  callFor: async (preset, name, args) => Reflect.apply(loadAddon(preset)[name], undefined, args),
}

function beginImport(store: Store, name: string, named: Partial<TableSettings>): Import {
  const previous = storedPredecessor(store, name, named)
  const destination: Destination<TableCost> = {
    runner: onThisThread,
    stage: () => store.stage(),
    async install(upload) {
      const state = upload.stateAfter(previous)
      // A server builds the table when it starts. The plan shows that it can, and at what cost.
      const cost = await planTable(
        onThisThread,
        { ...upload, state },
        { backend: 'simd', shards: 1 },
        async ({ parts }) => costOf(parts),
      )
      await store.install(name, upload.location, { state: accessRecord(state) })
      return cost
    },
  }
  const replacement = new Replacement(destination, name, named, previous)
  const location = store.stage()
  return {
    settings: replacement.settings,
    tableExists: store.table(name) !== undefined,
    location,
    commit: (track) => replacement.fromStaged(location, (snapshot) => track('Sealing', snapshot)),
    close: () => remove(location).finally(() => store.close()),
  }
}

/** Listing and exporting only read, so they work while a server owns the folder. */
export function folderTarget(directory: string): Target {
  async function locate(name: string): Promise<TableLocation> {
    const location = (await findTables(directory)).get(name)
    if (!location) throw unknownTable(name)
    return location
  }
  return {
    async tables(onDamage) {
      const locations = await findTables(directory)
      const findings = await inspect([...locations.values()], 'head')
      const tables: ListedTable[] = []
      for (const [index, name] of [...locations.keys()].entries()) {
        const finding = findings[index]
        if (finding instanceof Error) onDamage?.(finding.message)
        else tables.push({ name, ...finding.info })
      }
      return tables.sort((a, b) => (a.name < b.name ? -1 : 1))
    },
    async *export(name) {
      const location = await locate(name)
      const [finding] = await inspect([location], 'whole')
      if (finding instanceof Error) throw finding
      const snapshot = openSnapshot(location)
      try {
        const encoding = encodingFor(storedAccessState(snapshot), onThisThread)
        for (const chunk of snapshot.chunks()) yield await encoding.reveal(chunk)
      } finally {
        await snapshot.close()
      }
    },
    async drop(name) {
      await locate(name)
      const store = await openStore(directory)
      await store.drop(name).finally(() => store.close())
    },
    async beginImport(name, options) {
      // A missing addon is better found before the file is read than after.
      loadAddon()
      const store = await openStore(directory)
      try {
        await store.load([name])
        return beginImport(store, name, options)
      } catch (error) {
        await store.close()
        throw error
      }
    },
  }
}
