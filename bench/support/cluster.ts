import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { withSnapshot } from '../../packages/server/src/disk/snapshot.ts'
import { findTables } from '../../packages/server/src/disk/store.ts'
import { installNatsServer, natsServer } from '../../scripts/nats-server.ts'
import { admin, blindkv, type Server, serve } from './blindkv.ts'
import { Program } from './processes.ts'

async function startNats(folder: string): Promise<string> {
  const config = join(folder, 'nats.conf')
  await mkdir(folder, { recursive: true })
  await writeFile(
    config,
    `jetstream { store_dir: ${JSON.stringify(folder)}, sync_interval: always }`,
  )
  installNatsServer()
  const nats = new Program(natsServer(), ['-c', config, '-a', '127.0.0.1', '-p', '-1'])
  await nats.printed(/Server is ready/)
  return `nats://${await nats.printed(/(?<=client connections on )\S+/)}`
}

/** NATS, a coordinator and one-thread workers, all in `folder`, with the tables of `data`. */
export async function startCluster(folder: string, data: string, shards: number): Promise<Server> {
  const nats = await startNats(folder)
  const server = await serve(join(folder, 'coordinator'), {
    flags: ['--nats', nats, '--shards', `${shards}`],
  })
  for (let shard = 0; shard < shards; shard++) {
    const flags = ['--shard', `${shard}`, '--threads', '1', '--data', join(folder, `${shard}`)]
    await blindkv(['worker', '--nats', nats, ...flags]).printed(/shard \d+ ready/)
  }
  for (const [name, file] of await findTables(data)) {
    await withSnapshot(file, (snapshot) =>
      admin(server, 'PUT', `/${name}?engine=${snapshot.info.engine}`, { body: snapshot.chunks() }),
    )
  }
  return server
}
