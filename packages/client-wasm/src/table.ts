import { BlindKvError, type Kind, keyBytes, normalizeKey } from '@blindkv/shared'
import type { Connection } from './connection.ts'
import type { Values } from './engines/index.ts'
import { loadRecords } from './kinds/records/index.ts'
import type { FindOptions, Found, Hit, SearchOptions, Shown } from './kinds/records/types.ts'
import { type Lookup, lookUp, warmUp } from './lookup.ts'
import type { GetManyOptions, LookupOptions } from './options.ts'
import { checkPadTo, padded } from './padding.ts'

/** Every method resolves to undefined only for a key that is proved absent. */
export interface Table {
  readonly name: string
  get(key: string, options?: LookupOptions): Promise<Uint8Array | undefined>
  /** The value as UTF-8 text. */
  getText(key: string, options?: LookupOptions): Promise<string | undefined>
  getJson<Value = unknown>(key: string, options?: LookupOptions): Promise<Value | undefined>
  /** Whether the key is there. It costs what `get` does, and the server cannot tell them apart. */
  has(key: string, options?: LookupOptions): Promise<boolean>
  /** One value for each key, in order, from one request and one version of the table. */
  getMany(keys: readonly string[], options?: GetManyOptions): Promise<Values>
  /** The records that match the words best. The table must have been imported with `--search`. */
  search<Fields = Shown>(words: string, options?: SearchOptions): Promise<Hit<Fields>[]>
  /** How many records match, and a page of them in the order of their keys. It needs `--filter`. */
  find<Fields = Shown>(options?: FindOptions): Promise<Found<Fields>>
  /** Loads the cryptography and registers keys now, so that the first lookup is quick. */
  prepare(options?: LookupOptions): Promise<void>
}

/** A property, so that it survives the copies and proxies that frameworks make of a table. */
const LOOK_UP = Symbol('lookUp')

interface OpenTable extends Table {
  [LOOK_UP](lookup: Lookup, options?: LookupOptions): Promise<Values>
}

/** One request to one part. The calls of each kind are made of these. */
export async function lookUpIn(
  table: Table,
  lookup: Lookup,
  options?: LookupOptions,
): Promise<Values> {
  const open = table as OpenTable | undefined
  if (open?.[LOOK_UP]) return open[LOOK_UP](lookup, options)
  throw new BlindKvError('BAD_OPTION', 'the table must come from client.table(name)')
}

/** Rows, by keys that are made to suit the very version of the table that answers. */
export function rowsByKind(textsFor: (kind: Kind) => Promise<readonly string[]>): Lookup {
  return {
    part: 'rows',
    keysFor: async ({ kind, ignoreCase }) =>
      (await textsFor(kind)).map((text) => keyBytes(text, ignoreCase)),
  }
}

function convert<From, To>(
  value: From | undefined,
  kind: string,
  parse: (value: From) => To,
): To | undefined {
  try {
    return value === undefined ? undefined : parse(value)
  } catch {
    // The parser's own message quotes the value, and errors end up in logs.
    throw new BlindKvError('BAD_VALUE', `the value is not ${kind}; get() returns its bytes`)
  }
}

function decodeText(bytes: Uint8Array): string {
  return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes)
}

export function openTable(connection: Connection, name: string): Table {
  // Dots alone would be resolved away as a step in the URL's path.
  if (typeof name !== 'string' || /^\.{0,2}$|\p{Surrogate}/u.test(name)) {
    throw new BlindKvError('BAD_OPTION', `${JSON.stringify(name)} is not a table's name`)
  }
  const table: OpenTable = {
    name,

    async getMany(keys, options = {}) {
      if (!Array.isArray(keys)) throw new BlindKvError('BAD_KEY', 'getMany takes an array of keys')
      // A bad key must fail here, before the server can see that a lookup began.
      const checked = Array.from(keys, (key) => normalizeKey(key, false))
      const { padTo } = options
      if (padTo !== undefined) checkPadTo(padTo, checked.length)
      const asked = padded(checked, padTo ?? checked.length, 'padding')
      const lookup = { ...rowsByKind(async () => asked), wanted: checked.length }
      return connection.call(
        name,
        options,
        async (caller) => (asked.length === 0 ? [] : lookUp(connection, caller, lookup, options)),
        asked.length,
      )
    },

    [LOOK_UP]: (lookup, options = {}) =>
      connection.call(name, options, (caller) => lookUp(connection, caller, lookup, options)),

    get: async (key, options) => (await table.getMany([key], options))[0],

    has: async (key, options) => (await table.get(key, options)) !== undefined,

    getText: async (key, options) => convert(await table.get(key, options), 'UTF-8', decodeText),

    getJson: async (key, options) => convert(await table.getText(key, options), 'JSON', JSON.parse),

    search: (words, options = {}) =>
      connection.call(name, options, async (caller) =>
        (await loadRecords(caller.signal)).search(connection, caller, words, options),
      ),

    find: (options = {}) =>
      connection.call(name, options, async (caller) =>
        (await loadRecords(caller.signal)).find(connection, caller, options),
      ),

    prepare: (options = {}) =>
      connection.call(name, options, (caller) => warmUp(connection, caller, 'rows')),
  }
  return table
}
