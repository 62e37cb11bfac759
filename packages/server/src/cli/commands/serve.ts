import { existsSync } from 'node:fs'
import { BlindKvError, FORMAT } from '@blindkv/shared'
import { type Command, Option } from 'commander'
import type { Backend } from '../../engines/index.ts'
import {
  addHostOptions,
  type HostFlags,
  hostOptions,
  mebibytesOption,
  natsOptions,
} from '../host-options.ts'
import { listen } from '../listen.ts'
import { dataOption, integer } from '../options.ts'

interface ServeFlags extends HostFlags {
  readonly shards?: number
  readonly data: string
  readonly host: string
  readonly port: number
  readonly backend: Backend
  readonly rateLimit?: number
  readonly epochSeconds?: number
  readonly idleSeconds?: number
  readonly cors?: string[]
  readonly trustProxy?: string
  readonly keyDisk?: number
  readonly keyLifetime?: number
}

const commaList = (text: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...text.split(',').map((part) => part.trim()),
]

export function registerServe(program: Command): void {
  const command = program
    .command('serve')
    .description('answer private lookups over HTTP')
    .addOption(dataOption())
    .option('--host <host>', 'the address to listen on', '127.0.0.1')
    .option('--port <port>', 'the port; 0 picks a free one', integer(0, 65_535), 8787)
    .addOption(
      new Option('--backend <name>', 'for equality tables')
        .choices(['simd', 'seal'])
        .default('simd'),
    )
    .option(
      '--rate-limit <n>',
      'keys a client may look up in a minute; 0 for any number (default: 1200)',
      integer(0, 1e9),
    )
    .option(
      '--epoch-seconds <n>',
      'between the epochs of grants tables; 0 for no timer (default: 60)',
      integer(0, 86_400),
    )
    .option(
      '--idle-seconds <n>',
      'that a client may leave a request or a response waiting (default: 30)',
      integer(1, 86_400),
    )
    .option('--cors <origins>', 'origins whose pages may call the server, or *', commaList)
    .option('--trust-proxy <addresses>', 'proxies whose X-Forwarded-For names the client')
    .addOption(mebibytesOption('--key-disk', "for each engine's evaluation keys (default: 2048)"))
    .option('--key-lifetime <seconds>', 'of evaluation keys (default: 86400)', integer(1, 1e9))
    .option('--shards <n>', 'with --nats: the shards of each table', integer(1, FORMAT.maxShards))
  addHostOptions(command, false).action(serve)
}

async function serve(flags: ServeFlags, command: Command): Promise<void> {
  // The number reshapes every table, so it is never assumed.
  if (flags.nats && !flags.shards) throw new BlindKvError('BAD_USAGE', '--nats needs --shards')
  // A mistyped name would be a server that is ready and has no tables.
  if (
    !flags.nats &&
    command.getOptionValueSource('data') !== 'default' &&
    !existsSync(flags.data)
  ) {
    const message = `${flags.data} does not exist. To start with no tables, make the folder first`
    throw new BlindKvError('BAD_DATA_FOLDER', message)
  }
  const { createServer } = await import('../../server.ts')
  const { drainOnSignal } = await import('../drain.ts')
  const { data, host, port, backend, rateLimit, cors, trustProxy } = flags
  const app = await createServer({
    ...hostOptions(flags),
    data,
    backend,
    rateLimit,
    cors,
    trustProxy,
    epochSeconds: flags.epochSeconds,
    idleSeconds: flags.idleSeconds,
    nats: flags.nats ? natsOptions(flags.nats, flags) : undefined,
    shards: flags.shards,
    keyDiskBytes: flags.keyDisk,
    keyLifetimeSeconds: flags.keyLifetime,
    adminToken: process.env.BLINDKV_ADMIN_TOKEN,
    logger: { level: flags.logLevel, stream: process.stderr },
  })
  try {
    // Listening comes first, so that health checks pass during a long load.
    const url = await listen(app, host, port)
    await app.blindkv.loaded
    drainOnSignal(app.log, () => app.close())
    console.log(url)
  } catch (error) {
    await app.close()
    throw error
  }
}
