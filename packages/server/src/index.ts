export { BlindKvError, type ErrorCode } from '@blindkv/shared'
export type {
  Audiences,
  Granted,
  GroupEdit,
  NewEpoch,
  Revoked,
  TableGrants,
} from './access/grants.ts'
export type { BlindKv, WritableTable } from './node-api.ts'
export type { Authenticate, BlindKvOptions, Intent, RateLimitKey } from './options.ts'
export { blindkv, blindkv as default } from './plugin.ts'
export type { Put, Value, Write } from './rows/writes.ts'
export { createServer, type ServerOptions } from './server.ts'
export type { ReplaceOptions } from './tables/replacement.ts'
export type { TableSummary } from './tables/service.ts'
