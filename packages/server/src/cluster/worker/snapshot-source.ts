import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { type FileHandle, mkdir, open, rename, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Pool } from '../../addon/pool.ts'
import { remove } from '../../disk/folder.ts'
import type { RowChunk } from '../../rows/chunk.ts'
import { CHUNK_BYTES, wholeChunks } from '../../rows/chunk.ts'
import { mapChunks } from '../../rows/streams.ts'
import { Turns } from '../../tables/turns.ts'
import type { Blob, Blobs } from '../storage/blobs.ts'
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

  async *chunks(definition: Definition, part: string): AsyncGenerator<RowChunk> {
    const { name, shards } = definition
    const blob = (definition.derived?.[part] ?? definition).snapshot
    if (!this.#directory) return yield* this.#download(blob, shards)
    const folder = join(this.#directory, name, part)
    const file = await this.#turns.take(name, () => this.#open(folder, blob, shards))
    yield* wholeChunks(file.createReadStream({ highWaterMark: CHUNK_BYTES }))
  }

  async forget(table: string): Promise<void> {
    const directory = this.#directory
    if (directory) await this.#turns.take(table, () => remove(join(directory, table)))
  }

  async #open(folder: string, blob: Blob, shards: number): Promise<FileHandle> {
    const path = join(folder, `${blob.id}.of-${shards}`)
    if (!existsSync(path)) {
      await remove(folder)
      await mkdir(folder, { recursive: true, mode: 0o700 })
      const partial = join(folder, randomUUID())
      await writeFile(partial, this.#download(blob, shards), { mode: 0o600, flush: true })
      await rename(partial, path)
    }
    return open(path)
  }

  #download(blob: Blob, shards: number): AsyncIterable<RowChunk> {
    return mapChunks(wholeChunks(this.#blobs.read(blob)), (rows) =>
      this.#pool.call('selectShard', rows, this.#shard, shards),
    )
  }
}
