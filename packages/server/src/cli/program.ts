import { Command } from 'commander'
import manifest from '../../package.json' with { type: 'json' }
import { registerBackups } from './commands/backups.ts'
import { registerGet } from './commands/get.ts'
import { registerGrants } from './commands/grants.ts'
import { registerImport } from './commands/import.ts'
import { registerProxy } from './commands/proxy.ts'
import { registerSearch } from './commands/search.ts'
import { registerServe } from './commands/serve.ts'
import { registerTables } from './commands/tables.ts'
import { registerWorker } from './commands/worker.ts'
import { registerWrites } from './commands/writes.ts'

/** Each command loads what it needs when it runs, so that none pays for another's start. */
const COMMANDS = [
  registerImport,
  registerServe,
  registerGet,
  registerSearch,
  registerProxy,
  registerWrites,
  registerTables,
  registerBackups,
  registerWorker,
  registerGrants,
]

export function createProgram(): Command {
  const program = new Command('blindkv')
    .description('Private key-value lookup: the server answers without learning the key.')
    .version(manifest.version)
    .showHelpAfterError('(add --help for usage)')
    .exitOverride()
  for (const register of COMMANDS) register(program)
  return program
}
