import { type Command, Option } from 'commander'
import type { NatsOptions } from '../options.ts'
import { integer } from './options.ts'

export interface NatsFlags {
  readonly nats?: string
  readonly natsCreds?: string
  readonly natsCa?: string
  readonly natsCert?: string
  readonly natsKey?: string
  readonly natsReplicas?: number
}

export function addNatsOptions(command: Command, required: boolean): Command {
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
