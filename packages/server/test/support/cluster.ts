import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { natsServer } from '../../../../scripts/nats-server.ts'
import { startCli, startProcess } from './processes.ts'

/** A real NATS server with JetStream as docs/cluster.md sets it up, which keeps its files in `folder`. */
export async function startNats(
  folder: string,
  { port = -1, host = '127.0.0.1', config = '', limits = '' } = {},
) {
  const file = join(folder, 'nats.conf')
  await writeFile(
    file,
    `jetstream { store_dir: ${JSON.stringify(folder)}, sync_interval: always, ${limits} }\n${config}`,
  )
  const nats = startProcess([natsServer(), '-c', file, '-a', host, '-p', `${port}`])
  const chosen = await nats.printed(/(?<=client connections on \S+:)\d+(?=\s)/)
  await nats.printed(/Server is ready/)
  return { ...nats, port: Number(chosen), url: `nats://127.0.0.1:${chosen}` }
}

/** `blindkv worker` as a process of its own, once it is ready. */
export async function spawnWorker(
  url: string,
  shard: number,
  flags: string[] = [],
  wrapper?: string[],
) {
  const worker = startCli(
    ['worker', '--nats', url, '--shard', `${shard}`, '--threads', '1', ...flags],
    wrapper,
  )
  await worker.printed(/shard \d+ ready/)
  return worker
}
