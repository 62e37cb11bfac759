import { ACCESS_MODES, ENGINES, ERRORS, PRESET_NAMES } from '@blindkv/shared'
import type { FastifySchema } from 'fastify'
import { BINARY } from './context.ts'

type Schema = Record<string, unknown>
type Operation = { config: { openapi: FastifySchema } }

export const TEXT = { type: 'string' }
export const INTEGER = { type: 'integer' }
const BOOLEAN = { type: 'boolean' }
const ENGINE = { type: 'string', enum: ENGINES }
const ACCESS = { type: 'string', enum: ACCESS_MODES }
const OPEN_OBJECT = { type: 'object', additionalProperties: true }

export const object = (properties: Schema, required = Object.keys(properties)): Schema => ({
  type: 'object',
  properties,
  required,
})
export const list = (items: Schema): Schema => ({ type: 'array', items })
export const binary = (description: string): Schema => ({
  description,
  content: { [BINARY]: { schema: { type: 'string', format: 'binary' } } },
})

const ERROR = {
  description: 'A coded error. 429 and 503 come with Retry-After.',
  ...object({
    code: {
      type: 'string',
      enum: Object.entries(ERRORS).flatMap(([code, { status }]) => (status ? [code] : [])),
    },
    message: TEXT,
  }),
}
const VERSION = object({ version: INTEGER })
const SUMMARY = object(
  {
    name: TEXT,
    engine: ENGINE,
    ignoreCase: BOOLEAN,
    kind: OPEN_OBJECT,
    access: ACCESS,
    rows: INTEGER,
    version: INTEGER,
    layout: OPEN_OBJECT,
    memoryBytes: { type: 'number' },
    lookupMilliseconds: { type: 'number' },
  },
  ['name', 'engine', 'ignoreCase', 'kind', 'access'],
)
const WRITE = object({ key: TEXT, value: TEXT, valueBase64: TEXT, delete: BOOLEAN }, ['key'])
const ROWS = binary('Rows end to end: u32le key length, u32le value length, key, value')

/** Route options that describe an operation. Without a `result` it answers 204. */
export function operation(summary: string, result?: Schema, more: FastifySchema = {}): Operation {
  const success = result ? { 200: result } : { 204: { type: 'null', description: 'Done' } }
  return { config: { openapi: { summary, ...more, response: { ...success, default: ERROR } } } }
}

export function adminOperation(summary: string, result?: Schema, more?: FastifySchema): Operation {
  return operation(summary, result, { ...more, security: [{ adminToken: [] }] })
}

export const OPERATIONS = {
  manifest: operation(
    "Get a table's manifest",
    object({
      protocol: TEXT,
      ignoreCase: BOOLEAN,
      kind: OPEN_OBJECT,
      access: OPEN_OBJECT,
      parts: OPEN_OBJECT,
    }),
    { querystring: object({ hold: INTEGER }, []) },
  ),
  keys: operation('Register evaluation keys', object({ keyId: TEXT, expiresInSeconds: INTEGER }), {
    params: object({ preset: { type: 'string', enum: PRESET_NAMES } }),
    body: binary("The preset's evaluation keys"),
  }),
  lookup: operation('Look up keys privately', binary('One reply for each query'), {
    body: binary('The manifest identifier, the key identifier, then the queries'),
  }),
  putRow: adminOperation('Put a row', VERSION, { body: binary('The value') }),
  deleteRow: adminOperation('Delete a row', VERSION),
  batch: adminOperation('Apply puts and deletes, all or none', VERSION, {
    body: {
      content: {
        'application/json': { schema: object({ writes: list(WRITE) }) },
        ...(ROWS.content as Schema),
      },
    },
  }),
  tables: adminOperation('List the tables', object({ tables: list(SUMMARY) }), {
    querystring: object({ brief: BOOLEAN }, []),
  }),
  replace: adminOperation('Create a table, or replace it whole', SUMMARY, {
    querystring: object({ engine: ENGINE, ignoreCase: BOOLEAN, kind: TEXT, access: ACCESS }, []),
    body: ROWS,
  }),
  export: adminOperation("Download a table's rows", ROWS),
  drop: adminOperation('Drop a table'),
}
