/** From the flags of an import, and the table that it replaces, to the settings of its index. */
import type { Field, Kind, Language, RecordsKind, TableSettings } from '@blindkv/shared'
import { BlindKvError, kindSchema, MOST_COLUMNS } from '@blindkv/shared'
import { parseRequest } from '../errors.ts'
import { findColumn, matchingColumns } from './columns.ts'
import { FILTER_TYPES, TYPE_NAMES } from './filter-types.ts'
import { FORMATS_WITH_COLUMNS } from './formats.ts'
import { quote } from './text.ts'
import type { DuplicateRule, Format, ReadOptions } from './types.ts'

const COLUMNS_OF_FILES = ['title', 'body']

/** False removes what the old table had. */
export interface IndexFlags {
  /** True for every column. */
  readonly search?: readonly string[] | boolean
  readonly language?: Language
  /** Each is `COLUMN` or `COLUMN:TYPE`. */
  readonly filter?: readonly string[] | false
  readonly show?: readonly string[] | false
}

/** An index, before the input has shown how it spells its columns and cells. */
export interface IndexPlan {
  /** Its filters have a `decimal` or an `order` only if a flag gave one. */
  readonly kind: RecordsKind
  /** The old table's, whose spellings hold where the input settles none. */
  readonly old?: RecordsKind
}

type Flags = IndexFlags & ReadOptions & { readonly onDuplicate?: DuplicateRule }

const TO_REMOVE = '. To remove the index that the table has, add --no-search --no-filter'

const badUsage = (message: string): BlindKvError => new BlindKvError('BAD_USAGE', message)

export function fieldNamed(fields: readonly Field[], name: string): Field | undefined {
  const names = fields.map(({ column }) => column)
  return fields[matchingColumns(names, name)[0]]
}

/** A colon that no type follows is part of the name, as in `dc:title`. */
function parseFilter(text: string, oldFilters: readonly Field[]): Field {
  const colon = text.lastIndexOf(':')
  const typeName = text.slice(colon + 1).trim()
  const type = colon >= 0 && FILTER_TYPES.get(typeName.toLowerCase())
  if (type) return { column: text.slice(0, colon).trim(), ...type }
  return { column: text, type: fieldNamed(oldFilters, text)?.type ?? 'text' }
}

function searchFor({ search, language }: Flags, old?: RecordsKind): RecordsKind['search'] {
  const named = search === true ? [] : search
  const columns = named ?? old?.search?.columns
  if (columns) {
    return { columns: [...columns], language: language ?? old?.search?.language ?? 'english' }
  }
  if (language) throw badUsage('--language needs --search')
}

function whyNoColumns(format: Format, { value, onDuplicate }: Flags): string | undefined {
  if (onDuplicate === 'list') return '--on-duplicate list stores lists'
  if (format === 'csv' && value?.length === 1) return 'a single --value stores bare cells'
  if (format === 'files' || FORMATS_WITH_COLUMNS.includes(format)) return
  return `the ${format} format has none`
}

/** The same index, with each column under the name that `rename` gives it. */
export function withNames(kind: RecordsKind, rename: (column: string) => string): RecordsKind {
  const { search, filters, show } = kind
  const renamed = filters.map((field) => ({ ...field, column: rename(field.column) }))
  const twice = renamed.find(({ column }, at) => at > renamed.findIndex((x) => x.column === column))
  if (twice) throw badUsage(`--filter names the column ${quote(twice.column)} twice`)
  return {
    ...kind,
    ...(search && { search: { ...search, columns: [...new Set(search.columns.map(rename))] } }),
    filters: renamed,
    show: [...new Set(show.map(rename))],
  }
}

export function columnsIn({ search, filters, show }: RecordsKind): string[] {
  return [...(search?.columns ?? []), ...filters.map(({ column }) => column), ...show]
}

/** The input's own spelling of a name. */
export function nameAmong(names: readonly string[], wanted: string, old?: RecordsKind): string {
  const found = findColumn(names, wanted)
  if (typeof found === 'number') return names[found]
  if (old && columnsIn(old).includes(wanted)) {
    throw badUsage(`${found}. The table's index has it: name its columns anew${TO_REMOVE}`)
  }
  throw badUsage(wanted.includes(':') ? `${found}. The types of a filter are ${TYPE_NAMES}` : found)
}

/** Undefined if the table is to have none. Throws whatever can be known without reading a row. */
export function planIndex(
  format: Format,
  flags: Flags,
  { kind: oldKind, access }: Pick<TableSettings, 'kind' | 'access'>,
): IndexPlan | undefined {
  for (const flag of ['search', 'filter', 'show'] as const) {
    const names = flags[flag]
    if (Array.isArray(names) && names.length > MOST_COLUMNS) {
      throw badUsage(`--${flag} takes at most ${MOST_COLUMNS} columns`)
    }
  }
  const old = oldKind.name === 'records' ? oldKind : undefined
  const oldFilters = old?.filters ?? []
  const search = searchFor(flags, old)
  const filters =
    flags.filter === undefined
      ? oldFilters.map(({ column, type }) => ({ column, type }))
      : (flags.filter || []).map((text) => parseFilter(text, oldFilters))
  if (!search && filters.length === 0) {
    if (flags.show) throw badUsage('--show needs --search or --filter')
    return
  }
  const advice = old ? TO_REMOVE : ''
  if (access !== 'public') {
    const reason = `an index shows the contents of its table, whose --access must be public, not ${access}`
    throw new BlindKvError('WRONG_ACCESS_MODE', reason + advice)
  }
  const reason = whyNoColumns(format, flags)
  if (reason) throw badUsage(`an index needs columns, and ${reason}${advice}`)
  const values = format === 'files' ? 'files' : 'json'
  const usualShow = old?.values === values ? old.show : values === 'files' ? ['title'] : []
  const given = {
    values,
    ...(search && { search }),
    filters,
    show: (flags.show ?? usualShow) || [],
  }
  const checked: Kind = parseRequest(kindSchema, { name: 'records', ...given }, 'the index')
  const rename = (name: string): string =>
    values === 'files' ? nameAmong(COLUMNS_OF_FILES, name, old) : name
  return { kind: withNames(checked as RecordsKind, rename), old }
}
