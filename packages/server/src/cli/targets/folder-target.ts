import type { TableSettings } from '@blindkv/shared'
import { accessRecord } from '../../access/state.ts'
import { loadAddon } from '../../addon/load.ts'
import type { Runner } from '../../addon/pool.ts'
import { remove } from '../../disk/folder.ts'
import { inspect } from '../../disk/inspection.ts'
import type { LiveTable } from '../../disk/live-table.ts'
import type { Store } from '../../disk/store.ts'
import { findTables, openStore, unknownTable } from '../../disk/store.ts'
import type { TableLocation } from '../../disk/types.ts'
import { costOf, planTable } from '../../tables/blueprint.ts'
import { copyFromDisk, exportRows, type OpenCopy, restoreCopy } from '../../tables/copy.ts'
import type { Destination, Predecessor } from '../../tables/destination.ts'
import { Replacement, settingsFor, storedPredecessor } from '../../tables/replacement.ts'
import type { Import, Imported, ListedTable, Restoration, Target } from './target.ts'

const onThisThread: Runner = {
  call: async (name, ...args) => Reflect.apply(loadAddon()[name], undefined, args),
  callFor: async (preset, name, args) => Reflect.apply(loadAddon(preset)[name], undefined, args),
}

function destinationIn(store: Store, previous?: Predecessor): Destination<Imported> {
  return {
    runner: onThisThread,
    stage: () => store.stage(),
    async install(upload) {
      const state = upload.stateAfter(previous)
      // A server builds the table when it starts. The plan shows that it can, and at what cost.
      const cost = await planTable(
        onThisThread,
        { ...upload, state },
        { backend: 'simd', shards: 1 },
        async ({ parts, manifest }) => ({ ...costOf(parts), manifest }),
      )
      await store.install(upload.name, upload.location, { state: accessRecord(state) })
      return cost
    },
  }
}

function beginImport(store: Store, name: string, named: Partial<TableSettings>): Import {
  const previous = storedPredecessor(store, name, named)
  const location = store.stage()
  return {
    settings: settingsFor(named, previous?.settings),
    tableExists: store.table(name) !== undefined,
    location,
    commit(track, kind = named.kind) {
      const destination = destinationIn(store, previous)
      const replacement = new Replacement(destination, name, { ...named, kind }, previous)
      return replacement.fromStaged(location, (snapshot) => track('Sealing', snapshot))
    },
    close: () => remove(location).finally(() => store.close()),
  }
}

function restorationIn(store: Store): Restoration {
  return {
    async restore(copy, force) {
      const { name, settings } = copy
      await store.load([name])
      await restoreCopy(destinationIn(store, storedPredecessor(store, name, settings)), copy, force)
      return (store.table(name) as LiveTable).info.rows
    },
    [Symbol.asyncDispose]: () => store.close(),
  }
}

/** Listing and copying only read, so they work while a server owns the folder. */
export function folderTarget(directory: string): Target {
  async function locate(name: string): Promise<TableLocation> {
    const location = (await findTables(directory)).get(name)
    if (!location) throw unknownTable(name)
    return location
  }
  async function copy(name: string): Promise<OpenCopy> {
    const location = await locate(name)
    const [finding] = await inspect([location], 'whole')
    if (finding instanceof Error) throw finding
    return copyFromDisk(name, location, finding.info)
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
    tableNames: async () => [...(await findTables(directory)).keys()],
    copy,
    export: (name) => exportRows(() => copy(name), onThisThread),
    beginRestore: async () => restorationIn(await openStore(directory)),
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
