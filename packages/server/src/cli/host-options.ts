import { type Command, Option } from 'commander'
import type { BlindKvOptions, NatsOptions } from '../options.ts'
import { integer } from './options.ts'

const MEBIBYTE = 2 ** 20
const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent']

export interface HostFlags extends NatsFlags {
  readonly threads?: number
  readonly maxQueue?: number
  readonly tableMemory?: number
  readonly keyMemory?: number
  readonly logLevel: string
}

export function mebibytesOption(flag: string, description: string): Option {
  const parse = integer(1, 2 ** 30)
  return new Option(`${flag} <MiB>`, description).argParser((text) => parse(text) * MEBIBYTE)
}

/** The options of any process that holds tables. */
export function addHostOptions(command: Command, needsNats: boolean): Command {
  return addNatsOptions(command, needsNats)
    .option('--threads <n>', 'threads for each engine (default: every core)', integer(1, 1024))
    .option('--max-queue <n>', 'lookups that may wait in a lane (default: 256)', integer(1, 1e6))
    .addOption(
      mebibytesOption('--table-memory', "for tables (default: up to 80% of the machine's)"),
    )
    .addOption(
      mebibytesOption('--key-memory', "for each engine's evaluation keys (default: up to 1024)"),
    )
    .addOption(
      new Option('--log-level <level>', 'JSON logs, on standard error')
        .choices(LOG_LEVELS)
        .default('info'),
    )
}

export function hostOptions(flags: HostFlags): BlindKvOptions {
  const { threads, maxQueue, tableMemory, keyMemory } = flags
  return { threads, maxQueue, tableMemoryBytes: tableMemory, keyMemoryBytes: keyMemory }
}

interface NatsFlags {
  readonly nats?: string
  readonly natsCreds?: string
  readonly natsCa?: string
  readonly natsCert?: string
  readonly natsKey?: string
  readonly natsReplicas?: number
}

function addNatsOptions(command: Command, required: boolean): Command {
  const url = new Option('--nats <url>', "the cluster's NATS servers, with commas between")
  return command
    .addOption(url.env('BLINDKV_NATS').makeOptionMandatory(required))
    .option('--nats-creds <file>', 'a NATS credentials file')
    .option('--nats-ca <file>', "the authority that signed NATS's certificate")
    .option('--nats-cert <file>', 'a client certificate for NATS')
    .option('--nats-key <file>', "that certificate's key")
    .option(
      '--nats-replicas <n>',
      'copies that JetStream keeps, when first set up (default: 1)',
      integer(1, 5),
    )
}

export function natsOptions(url: string, flags: NatsFlags): NatsOptions {
  return {
    url,
    credentialsFile: flags.natsCreds,
    caFile: flags.natsCa,
    certFile: flags.natsCert,
    keyFile: flags.natsKey,
    replicas: flags.natsReplicas,
  }
}
