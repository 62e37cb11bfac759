export * from './cluster.ts'
export * from './processes.ts'
export * from './requests.ts'
export * from './server.ts'
