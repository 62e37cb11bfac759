/**
 * The parts of a table of records. Records are numbered in the order of their keys.
 *
 * - `ranks` has a column for each, with its terms' weights and a 1 in the row of each of its cells.
 * - `matches` has only the cells, with several records to a column.
 * - `summaries` has each one's key and shown columns, under its number.
 */

import { gzipSync } from 'node:zlib'
import type { RecordsKind } from '@blindkv/shared'
import { type Dictionary, packingFor } from '@blindkv/shared/records'
import { entryOf, scoresMatrix } from '../../engines/scores.ts'
import { bufferOf, ChunkWriter, decodeRows, type Row, type RowChunk } from '../../rows/chunk.ts'
import type { Derived, DerivedPart } from '../kind.ts'
import { CellCounter, type FilterRows } from './filters.ts'
import { checkCount } from './limits.ts'
import { type Columns, columnsOf } from './record.ts'
import { type Ranking, TermCounter, type WeightedText } from './terms.ts'

/** How many times a word of the first column counts. */
const TITLE_WEIGHT = 2

function textOf(cell: unknown): string {
  if (Array.isArray(cell))
    return cell
      .flat()
      .filter((item) => typeof item !== 'object')
      .join(' ')
  return typeof cell === 'object' || cell === undefined ? '' : String(cell)
}

function textsOf(columns: Columns, { search, values }: RecordsKind): WeightedText[] {
  const named = search?.columns.length ? search.columns : values === 'files' && ['title', 'body']
  if (!named) return Object.values(columns).map((cell) => [textOf(cell), 1])
  const firstWeight = named.length > 1 ? TITLE_WEIGHT : 1
  return named.map((name, at) => [textOf(columns[name]), at === 0 ? firstWeight : 1])
}

function ranksPart(records: number, ranking: Ranking, filters: FilterRows): DerivedPart {
  const first = ranking.terms.length
  return scoresMatrix(first + filters.rows, records, (record) => {
    const [terms, cells] = [ranking.entriesOf(record), filters.rowsOf(record)]
    const entries = new Uint32Array(terms.length + cells.length)
    entries.set(terms)
    for (const [at, row] of cells.entries()) entries[terms.length + at] = entryOf(first + row, 1)
    return entries
  })
}

function matchesPart(records: number, filters: FilterRows): DerivedPart {
  const { places } = packingFor(filters.cells.length)
  return scoresMatrix(filters.rows, Math.ceil(records / places.length), (column) => {
    const [first, weights] = [column * places.length, new Map<number, number>()]
    for (const [at, place] of places.slice(0, records - first).entries()) {
      for (const row of filters.rowsOf(first + at))
        weights.set(row, (weights.get(row) ?? 0) + place)
    }
    return new Uint32Array([...weights].map(([row, weight]) => entryOf(row, weight)))
  })
}

export function deriveParts(chunks: readonly RowChunk[], kind: RecordsKind): Derived {
  const rows = chunks.flatMap((chunk) => [...decodeRows(chunk)]) as Required<Row>[]
  const records = rows.length
  checkCount('records', records)
  const terms = kind.search && new TermCounter(kind.search.language)
  const [cells, summaries] = [new CellCounter(kind.filters), new ChunkWriter()]
  for (const [number, row] of rows.sort((a, b) => Buffer.compare(a.key, b.key)).entries()) {
    const columns = columnsOf(row, kind)
    terms?.add(textsOf(columns, kind))
    cells.add(columns)
    const fields = Object.fromEntries(kind.show.map((name) => [name, columns[name] ?? null]))
    const summary = JSON.stringify([bufferOf(row.key).toString(), fields])
    summaries.add({ key: Buffer.from(`${number}`), value: Buffer.from(summary) })
  }
  const [ranking, filters] = [terms?.finish(), cells.finish()]
  const dictionary: Dictionary = {
    records,
    terms: ranking?.terms ?? [],
    rarities: ranking?.rarities ?? [],
    fullWeight: ranking?.fullWeight ?? 1,
    cells: filters.cells,
  }
  const json = Buffer.from(JSON.stringify(dictionary))
  checkCount('bytes of distinct words and values', json.length)
  return {
    parts: {
      ...(ranking && { ranks: ranksPart(records, ranking, filters) }),
      ...(kind.filters.length > 0 && { matches: matchesPart(records, filters) }),
      summaries: { engine: 'bucket', chunks: summaries.finish() },
    },
    dictionary: gzipSync(json),
  }
}
