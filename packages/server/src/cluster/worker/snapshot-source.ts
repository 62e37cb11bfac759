import { randomUUID } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { RowChunk } from '../../native/addon-types.ts'
import type { Pool } from '../../pool/pool.ts'
import { CHUNK_BYTES, wholeChunks } from '../../store/row-chunk.ts'
import { mapChunks } from '../../tables/rows.ts'
import type { Blobs } from '../storage/blobs.ts'
import type { Definition } from '../storage/definition.ts'

/** One shard's rows of a snapshot. With a folder, they are kept there and downloaded only once. */
export class SnapshotSource {
  readonly #blobs: Blobs
  readonly #pool: Pool
  readonly #shard: number
  readonly #directory?: string

  constructor(blobs: Blobs, pool: Pool, shard: number, data?: string) {
    this.#blobs = blobs
    this.#pool = pool
    this.#shard = shard
    this.#directory = data && join(data, `shard-${shard}`)
  }

  async *chunks(definition: Definition): AsyncGenerator<RowChunk> {
    const { name, snapshot, manifest } = definition
    const { shards } = manifest.layout
    const download = (): AsyncIterable<RowChunk> =>
      mapChunks(wholeChunks(this.#blobs.read(snapshot)), (rows) =>
        this.#pool.call('selectShard', rows, this.#shard, shards),
      )
    if (!this.#directory) return yield* download()
    const folder = join(this.#directory, name)
    const file = `${snapshot.id}.of-${shards}`
    if (!(await readdir(folder).catch((): string[] => [])).includes(file)) {
      await this.forget(name)
      await mkdir(folder, { recursive: true, mode: 0o700 })
      const partial = join(folder, randomUUID())
      await writeFile(partial, download(), { mode: 0o600, flush: true })
      await rename(partial, join(folder, file))
    }
    yield* wholeChunks(createReadStream(join(folder, file), { highWaterMark: CHUNK_BYTES }))
  }

  async forget(table: string): Promise<void> {
    if (this.#directory) await rm(join(this.#directory, table), { recursive: true, force: true })
  }
}
