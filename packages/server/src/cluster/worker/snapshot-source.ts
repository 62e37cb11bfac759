import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { type FileHandle, mkdir, open, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Pool } from '../../addon/pool.ts'
import type { RowChunk } from '../../rows/chunk.ts'
import { CHUNK_BYTES, wholeChunks } from '../../rows/chunk.ts'
import { mapChunks } from '../../rows/streams.ts'
import { Turns } from '../../tables/turns.ts'
import type { Blobs } from '../storage/blobs.ts'
import type { Definition } from '../storage/definition.ts'

/** One shard's rows of a snapshot. With a folder, they are kept there and downloaded only once. */
export class SnapshotSource {
  readonly #blobs: Blobs
  readonly #pool: Pool
  readonly #shard: number
  readonly #directory?: string
  readonly #turns = new Turns()

  constructor(blobs: Blobs, pool: Pool, shard: number, data?: string) {
    this.#blobs = blobs
    this.#pool = pool
    this.#shard = shard
    this.#directory = data && join(data, `shard-${shard}`)
  }

  async *chunks(definition: Definition): AsyncGenerator<RowChunk> {
    if (!this.#directory) return yield* this.#download(definition)
    const folder = join(this.#directory, definition.name)
    const file = await this.#turns.take(definition.name, () => this.#open(folder, definition))
    yield* wholeChunks(file.createReadStream({ highWaterMark: CHUNK_BYTES }))
  }

  async forget(table: string): Promise<void> {
    const directory = this.#directory
    if (directory) await this.#turns.take(table, () => remove(join(directory, table)))
  }

  async #open(folder: string, definition: Definition): Promise<FileHandle> {
    const path = join(folder, `${definition.snapshot.id}.of-${definition.manifest.layout.shards}`)
    if (!existsSync(path)) {
      await remove(folder)
      await mkdir(folder, { recursive: true, mode: 0o700 })
      const partial = join(folder, randomUUID())
      await writeFile(partial, this.#download(definition), { mode: 0o600, flush: true })
      await rename(partial, path)
    }
    return open(path)
  }

  #download({ snapshot, manifest }: Definition): AsyncIterable<RowChunk> {
    return mapChunks(wholeChunks(this.#blobs.read(snapshot)), (rows) =>
      this.#pool.call('selectShard', rows, this.#shard, manifest.layout.shards),
    )
  }
}

const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true })
