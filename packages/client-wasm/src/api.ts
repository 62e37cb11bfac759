// What the browser and Node entries both export.
export { BlindKvError, type ErrorCode } from '@blindkv/shared'
export { checkCredentials } from './access/check-credentials.ts'
export { checkPassword } from './check-password.ts'
export type { Client } from './client.ts'
export type { KeyStore } from './keys/key-store.ts'
export type { ConnectOptions, LookupOptions, Rotation } from './options.ts'
export type { LookupProgress, ProgressListener, Stage } from './progress.ts'
export type { Table } from './table.ts'
