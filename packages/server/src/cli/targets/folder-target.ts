import { encodingFor, type RowEncoding } from '../../access/encoding.ts'
import { nextAccessState } from '../../access/state.ts'
import { accessRecord, storedAccessState } from '../../access/stored-state.ts'
import { loadAddon, presetOf } from '../../addon/load.ts'
import type { Runner } from '../../addon/pool.ts'
import { inspect } from '../../disk/inspection.ts'
import { openSnapshot, withSnapshot } from '../../disk/snapshot.ts'
import { findTables, openStore, unknownTable } from '../../disk/store.ts'
import { createTableWriter } from '../../disk/table-writer.ts'
import type { Store, TableLocation, TableSettings } from '../../disk/types.ts'
import type { RowChunk } from '../../rows/chunk.ts'
import type { LengthHistogram } from '../../rows/histogram.ts'
import { planLayout } from '../../tables/layouts.ts'
import {
  damagedPredecessor,
  type ReplaceOptions,
  settingsFor,
  stateFor,
} from '../../tables/replacement.ts'
import type { ListedTable, LookupCost, Replacement, Target } from './target.ts'

const onThisThread: Runner = {
  call: async (name, ...args) => Reflect.apply(loadAddon()[name], undefined, args),
  callFor: async (preset, name, args) => Reflect.apply(loadAddon(preset)[name], undefined, args),
}

/** Throws `TABLE_TOO_LARGE` if no layout could hold the table. */
async function planCost({ engine }: TableSettings, lengths: LengthHistogram): Promise<LookupCost> {
  const plan = await planLayout(onThisThread, {
    preset: presetOf(engine, 'simd'),
    shards: 1,
    lengths,
  })
  return { ...plan, layout: JSON.parse(plan.layout) }
}

async function admitAll(
  chunks: Iterable<RowChunk>,
  encoding: RowEncoding,
  location: TableLocation,
  settings: TableSettings,
): Promise<void> {
  const writer = createTableWriter(location, settings)
  try {
    for (const chunk of chunks) writer.addChunk(await encoding.admit(chunk))
    await writer.finish()
  } finally {
    await writer.abandon()
  }
}

function replacement(store: Store, name: string, options: ReplaceOptions): Replacement {
  const old = store.table(name)
  const damaged = store.damaged.get(name)
  const previous = damaged
    ? damagedPredecessor(damaged, options)
    : old && { settings: old.info, state: storedAccessState(old) }
  const settings = settingsFor(options, previous?.settings)
  const state = stateFor(settings, previous)
  const location = store.stage()
  // Only this mode stores rows otherwise than they are in the file.
  const admitted = settings.access === 'known-keys' ? store.stage() : location
  return {
    settings,
    tableExists: old !== undefined,
    location,
    async commit(track) {
      if (admitted !== location) {
        const encoding = encodingFor(state, onThisThread)
        await withSnapshot(location, (plain) =>
          admitAll(track('Sealing', plain), encoding, admitted, settings),
        )
      }
      const lengths = await withSnapshot(admitted, (snapshot) => snapshot.lengths())
      const served = encodingFor(nextAccessState(state, lengths), onThisThread)
      const cost = await planCost(settings, served.lengths(lengths))
      await store.install(name, admitted, { state: accessRecord(state) })
      return cost
    },
    async close() {
      await store.discard(location)
      await store.discard(admitted)
      await store.close()
    },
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
    async beginReplacement(name, options) {
      // A missing addon is better found before the file is read than after.
      loadAddon()
      const store = await openStore(directory)
      try {
        await store.load([name])
        return replacement(store, name, options)
      } catch (error) {
        await store.close()
        throw error
      }
    },
  }
}
