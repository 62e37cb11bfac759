import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { startCli, startProcess } from './processes.ts'

/** A real NATS server with JetStream, which keeps its files in `folder`. */
export async function startNats(
  folder: string,
  { port = -1, host = '127.0.0.1', config = '' } = {},
) {
  const file = join(folder, 'nats.conf')
  await writeFile(file, `jetstream { store_dir: ${JSON.stringify(folder)} }\n${config}`)
  // Debian installs it where only root's PATH looks.
  const env = { PATH: `${process.env.PATH}:/usr/sbin` }
  const nats = startProcess(['nats-server', '-c', file, '-a', host, '-p', `${port}`], env)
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
