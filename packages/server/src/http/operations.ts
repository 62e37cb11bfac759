// What the OpenAPI description says of each route. Requests are described by the very schemas that
// check them, and results by schemas that the compiler holds to their types.
import { layoutSchema, manifestSchema, PRESET_NAMES, tableSettingsSchema } from '@blindkv/shared'
import * as v from 'valibot'
import { audiencesSchema, editSchema, type Granted, type Revoked } from '../access/grants.ts'
import { writeSchema } from '../rows/writes.ts'
import type { TableSummary } from '../tables/service.ts'
import { replaceQuery, tablesQuery } from './admin-routes.ts'
import { restoreQuery } from './backup-routes.ts'
import { lookupQuery, manifestQuery } from './lookup-routes.ts'

export interface Operation {
  readonly summary: string
  readonly params?: v.GenericSchema
  readonly query?: v.GenericSchema
  readonly json?: v.GenericSchema
  /** What a binary body holds. */
  readonly bytes?: string
  /** JSON, or what a binary result holds. Without it, the route answers 204. */
  readonly result?: v.GenericSchema | string
}

const count = v.pipe(v.number(), v.integer())
const texts = v.array(v.string())
const status = v.object({ status: v.string() })
const version = v.object({ version: count })
const epoch = v.object({ epoch: count })
const keys = v.object({ keys: texts })
const granted = v.object({ epoch: count, grants: texts }) satisfies v.GenericSchema<Granted>
const revoked = v.object({
  epoch: count,
  notGranted: texts,
  openGroups: texts,
}) satisfies v.GenericSchema<Revoked>
const briefSummary = v.object({ name: v.string(), ...tableSettingsSchema.entries })
const summary = v.object({
  ...briefSummary.entries,
  rows: count,
  version: count,
  layout: layoutSchema,
  memoryBytes: v.number(),
  lookupMilliseconds: v.number(),
}) satisfies v.GenericSchema<unknown, TableSummary>
const ROWS = 'Rows end to end: u32le key length, u32le value length, key, value'
const BACKUP = 'A backup of one table, with its secrets'

export const OPEN_OPERATIONS: Record<string, Operation> = {
  'GET /v1/tables/:table': {
    summary: "Get a table's manifest",
    query: manifestQuery,
    result: manifestSchema,
  },
  'POST /v1/keys/:preset': {
    summary: 'Register evaluation keys',
    params: v.object({ preset: v.picklist(PRESET_NAMES) }),
    bytes: "The preset's evaluation keys",
    result: v.object({ keyId: v.string(), expiresInSeconds: count }),
  },
  'POST /v1/tables/:table/lookup': {
    summary: 'Look up keys privately',
    query: lookupQuery,
    bytes: 'The manifest identifier, the key identifier, then the queries',
    result: 'The replies to the queries',
  },
  'GET /v1/tables/:table/dictionary/:digest': {
    summary: 'Get the dictionary that a manifest names',
    result: 'JSON, under gzip',
  },
  'POST /v1/tables/:table/evaluate': {
    summary: 'Evaluate the oblivious PRF of a known-keys table',
    bytes: "The manifest's public key, then the blinded elements",
    result: 'An evaluated element for each blinded one, then one proof',
  },
  'GET /healthz': { summary: 'The process is alive', result: status },
  'GET /readyz': { summary: 'Lookups can be answered', result: status },
}

export const ADMIN_OPERATIONS: Record<string, Operation> = {
  'POST /v1/tables/:table/refresh': { summary: 'Wait until searches see every write so far' },
  'PUT /v1/tables/:table/rows/:key': { summary: 'Put a row', bytes: 'The value', result: version },
  'DELETE /v1/tables/:table/rows/:key': { summary: 'Delete a row', result: version },
  'POST /v1/tables/:table/batch': {
    summary: 'Apply puts and deletes, all or none',
    json: v.object({ writes: v.array(writeSchema) }),
    bytes: ROWS,
    result: version,
  },
  'GET /v1/tables': {
    summary: 'List the tables',
    query: tablesQuery,
    result: v.object({ tables: v.array(v.union([summary, briefSummary])), damaged: texts }),
  },
  'PUT /v1/tables/:table': {
    summary: 'Create a table, or replace it whole',
    query: replaceQuery,
    bytes: ROWS,
    result: summary,
  },
  'GET /v1/tables/:table/rows': { summary: "Download a table's rows", result: ROWS },
  'GET /v1/tables/:table/backup': { summary: 'Back up a table', result: BACKUP },
  'PUT /v1/tables/:table/backup': {
    summary: 'Restore a table',
    query: restoreQuery,
    bytes: BACKUP,
    result: summary,
  },
  'DELETE /v1/tables/:table': { summary: 'Drop a table' },
  'POST /v1/tables/:table/grants': {
    summary: 'Give grants for rows and groups',
    json: audiencesSchema,
    result: granted,
  },
  'GET /v1/tables/:table/grants': { summary: 'List the keys that have a grant', result: keys },
  'POST /v1/tables/:table/revocations': {
    summary: 'Kill the grants for rows and groups',
    json: audiencesSchema,
    result: revoked,
  },
  'POST /v1/tables/:table/epochs': { summary: 'Start an epoch now', result: epoch },
  'GET /v1/tables/:table/groups': {
    summary: 'List the groups',
    result: v.object({ groups: v.array(v.object({ name: v.string(), keys: count })) }),
  },
  'GET /v1/tables/:table/groups/:group': { summary: "List a group's keys", result: keys },
  'PUT /v1/tables/:table/groups/:group': {
    summary: 'Make a group, or replace its keys',
    json: keys,
    result: epoch,
  },
  'POST /v1/tables/:table/groups/:group': {
    summary: 'Add keys to a group and remove keys from it',
    json: editSchema,
    result: epoch,
  },
  'DELETE /v1/tables/:table/groups/:group': {
    summary: 'Delete a group, and kill its grants',
    result: epoch,
  },
  'GET /metrics': { summary: 'Prometheus metrics', result: v.string() },
}
