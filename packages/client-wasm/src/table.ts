import { BlindKvError, type Kind, normalizeKey } from '@blindkv/shared'
import type { Connection } from './connection.ts'
import { lookUp, warmUp } from './lookup.ts'
import type { LookupOptions } from './options.ts'
import type { Values } from './values.ts'

/** Every method resolves to undefined only for a key that is proved absent. */
export interface Table {
  readonly name: string
  get(key: string, options?: LookupOptions): Promise<Uint8Array | undefined>
  /** The value as UTF-8 text. */
  getText(key: string, options?: LookupOptions): Promise<string | undefined>
  getJson<Value = unknown>(key: string, options?: LookupOptions): Promise<Value | undefined>
  /** One value for each key, in order, from one request and one version of the table. */
  getMany(keys: readonly string[], options?: LookupOptions): Promise<Values>
  /** Loads the cryptography and registers keys now, so that the first lookup is quick. */
  prepare(options?: LookupOptions): Promise<void>
}

/** Makes a key to suit what a table holds, or refuses the table. */
type KeyMaker = (kind: Kind) => Promise<string>

/** A property, so that it survives the copies and proxies that frameworks make of a table. */
const GET_BY_KIND = Symbol('getByKind')

interface OpenTable extends Table {
  [GET_BY_KIND](keyFor: KeyMaker, options: LookupOptions): Promise<Values>
}

/** Like `get`, with a key that is made for the very version of the table that answers. */
export async function getByKind(
  table: Table,
  keyFor: KeyMaker,
  options: LookupOptions = {},
): Promise<Uint8Array | undefined> {
  const get = (table as OpenTable | undefined)?.[GET_BY_KIND]
  if (!get) throw new BlindKvError('BAD_OPTION', 'the table must come from client.table(name)')
  return (await get(keyFor, options))[0]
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
      return connection.call(name, options, async (caller) =>
        checked.length === 0 ? [] : lookUp(connection, caller, async () => checked, options),
      )
    },

    [GET_BY_KIND]: (keyFor, options) =>
      connection.call(name, options, (caller) =>
        lookUp(connection, caller, async (kind) => [await keyFor(kind)], options),
      ),

    get: async (key, options) => (await table.getMany([key], options))[0],

    getText: async (key, options) => convert(await table.get(key, options), 'UTF-8', decodeText),

    getJson: async (key, options) => convert(await table.getText(key, options), 'JSON', JSON.parse),

    prepare: (options = {}) =>
      connection.call(name, options, (caller) => warmUp(connection, caller)),
  }
  return table
}
