import { FORMAT } from '@blindkv/shared'
import type { Command } from 'commander'
import { addHostOptions, type HostFlags, hostOptions, natsOptions } from '../host-options.ts'
import { integer } from '../options.ts'

interface WorkerFlags extends HostFlags {
  readonly nats: string
  readonly shard: number
  readonly data?: string
}

export function registerWorker(program: Command): void {
  const command = program
    .command('worker')
    .description("hold one shard of a cluster's tables")
    .requiredOption('--shard <i>', 'which shard, counting from 0', integer(0, FORMAT.maxShards - 1))
    .option('--data <dir>', "a folder for this shard's rows, so that a restart downloads less")
  addHostOptions(command, true).action(work)
}

async function work(flags: WorkerFlags): Promise<void> {
  const { pino } = await import('pino')
  const { ShardWorker } = await import('../../cluster/worker/shard-worker.ts')
  const { drainOnSignal } = await import('../drain.ts')
  const { shard, data } = flags
  const logger = pino({ level: flags.logLevel }, process.stderr).child({ shard })
  const nats = natsOptions(flags.nats, flags)
  const worker = await ShardWorker.start({ ...hostOptions(flags), nats, shard, data }, logger)
  drainOnSignal(logger, () => worker.close())
  console.log(`shard ${shard} ready`)
}
