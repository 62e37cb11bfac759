import { createReadStream } from 'node:fs'
import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { PresetName } from '@blindkv/shared'
import type { FastifyBaseLogger } from 'fastify'
import type { AccessState } from '../../access/state.ts'
import { presetOf } from '../../addon/load.ts'
import { Pool } from '../../addon/pool.ts'
import { storageError } from '../../disk/database.ts'
import { openSnapshot } from '../../disk/snapshot.ts'
import { stageTable } from '../../disk/staging.ts'
import type { TableSettings } from '../../disk/types.ts'
import { ENGINES } from '../../disk/types.ts'
import { hasCode, TryLater } from '../../errors.ts'
import { inferContent } from '../../kinds/index.ts'
import type { Answerer } from '../../lookups/answerer.ts'
import { newKeyId } from '../../lookups/key-archive.ts'
import { RelayLane } from '../../lookups/relay-lane.ts'
import { Scheduler } from '../../lookups/scheduler.ts'
import type { NatsOptions, Settings } from '../../options.ts'
import type { RowChunk } from '../../rows/chunk.ts'
import { CHUNK_BYTES, decodeRows, type Row, wholeChunks } from '../../rows/chunk.ts'
import { checkTableName } from '../../rows/limits.ts'
import { type Chunks, mapChunks } from '../../rows/streams.ts'
import { admitUpload, type ReplaceOptions } from '../../tables/replacement.ts'
import type { AccessChange, Peers, Service, TableSummary } from '../../tables/service.ts'
import { connectNats, type Nats } from '../nats/connection.ts'
import { whileSuperseded } from '../storage/blobs.ts'
import { type Definition, isOutdated } from '../storage/definition.ts'
import { KeyBuckets } from '../storage/key-buckets.ts'
import { mergeTable } from '../storage/merge.ts'
import { TableLog } from '../storage/table-log.ts'
import { Catalogue } from './catalogue.ts'
import { natsPeers } from './peers.ts'
import { type Contents, Publisher, sweepBlobs } from './publisher.ts'
import type { Cluster } from './remote-table.ts'
import { Revisions } from './revisions.ts'
import { Shards } from './shards.ts'
import { Writer } from './writer.ts'

/** A coordinator: the tables are in JetStream and on the workers, and nothing is kept here. */
export class ClusterService implements Service {
  readonly pool: Pool
  readonly scheduler: Scheduler
  readonly loaded: Promise<void>
  readonly peers: Peers
  readonly #settings: Settings
  readonly #nats: Nats
  readonly #keys: KeyBuckets
  readonly #publisher: Publisher
  readonly #cluster: Cluster
  readonly #catalogue: Catalogue
  readonly #writer: Writer

  static async open(
    settings: Settings,
    options: NatsOptions,
    logger: FastifyBaseLogger,
  ): Promise<ClusterService> {
    const nats = await connectNats(options, logger)
    try {
      return new ClusterService(settings, nats, await TableLog.open(nats), logger)
    } catch (error) {
      await nats.connection.close()
      throw error
    }
  }

  private constructor(settings: Settings, nats: Nats, log: TableLog, logger: FastifyBaseLogger) {
    const pool = new Pool(settings.threads)
    const { connection } = nats
    const shards = new Shards(connection)
    this.pool = pool
    this.scheduler = new Scheduler(settings.maxQueue, RelayLane)
    this.peers = natsPeers(connection)
    this.#settings = settings
    this.#nats = nats
    this.#keys = new KeyBuckets(nats, settings)
    this.#publisher = new Publisher(log, shards, pool)
    this.#cluster = {
      connection,
      pool,
      log,
      shards,
      revisions: new Revisions(log, this.#publisher),
    }
    this.#catalogue = new Catalogue(this.#cluster)
    this.#writer = new Writer(this.#cluster, this.#catalogue, logger)
    this.loaded = this.#load(logger)
  }

  /** Brings every table to this coordinator's number of shards and back end. */
  async #load(logger: FastifyBaseLogger): Promise<void> {
    const { shards, backend } = this.#settings
    for (const engine of ENGINES) await this.#keys.create(presetOf(engine, backend))
    const definitions = await this.#cluster.log.definitions()
    await sweepBlobs(this.#cluster.log, definitions)
    for (const definition of definitions) {
      const { name, manifest } = definition
      const preset = presetOf(manifest.layout.engine, backend)
      const settings = isOutdated(definition) ? await this.#upgradedSettings(definition) : undefined
      if (!settings && manifest.layout.shards === shards && manifest.layout.preset === preset)
        continue
      logger.info({ table: name, shards, preset }, 'giving the table a new layout')
      await this.#cluster.revisions.rearrange(name, { shards, preset, settings })
    }
  }

  /** Format 1 did not record a table's content. */
  async #upgradedSettings(definition: Definition): Promise<TableSettings> {
    const { log } = this.#cluster
    let rows: Row[] = []
    for await (const chunk of (
      await mergeTable(log, definition, await log.latestVersion())
    ).chunks()) {
      rows = [...decodeRows(chunk)]
      if (rows.length > 0) break
    }
    return { ...definition.settings, content: inferContent(definition.settings, rows) }
  }

  async checkReady(): Promise<void> {
    const missing = await this.#cluster.shards.missing(this.#settings.shards)
    if (missing.length > 0)
      throw new TryLater('BUSY', `no worker answers for shard ${missing.join(', ')}`, 0)
  }

  memoryUse(): Record<string, number> {
    return {}
  }

  async answerer(name: string, suffices?: (cached: Answerer) => boolean): Promise<Answerer> {
    const cached = this.#catalogue.remembered(name)
    return cached && suffices?.(cached) ? cached : (await this.#catalogue.read(name)).remote
  }

  async registerKeys(preset: PresetName, upload: Uint8Array): Promise<string> {
    // Expanded here only to be checked, so that a bad upload is refused as on one machine.
    const { result, lent } = await this.pool.loadKeys(preset, upload)
    this.pool.own(preset, result).release()
    const keyId = newKeyId()
    await this.#keys.put(preset, keyId, lent)
    return keyId
  }

  async tableNames(): Promise<string[]> {
    return (await this.#cluster.log.definitions()).map(({ name }) => name)
  }

  async tables(): Promise<TableSummary[]> {
    return Promise.all((await this.tableNames()).map((name) => this.#catalogue.summary(name)))
  }

  write(name: string, rows: RowChunk): Promise<number> {
    return this.#writer.write(name, rows)
  }

  async replace(name: string, options: ReplaceOptions, chunks: Chunks): Promise<TableSummary> {
    checkTableName(name)
    const entry = await this.#catalogue.open(name).catch((error) => {
      if (hasCode(error, 'UNKNOWN_TABLE')) return undefined
      throw error
    })
    const previous = entry && { settings: entry.definition.settings, state: entry.state }
    const { settings, rows, stateAfter } = admitUpload(options, previous, chunks, this.pool)
    const { shards, backend } = this.#settings
    const arrangement = { shards, preset: presetOf(settings.engine, backend) }
    const contents = await this.#upload(name, settings, rows)
    await this.#cluster.revisions.install(contents, stateAfter, arrangement)
    return this.#catalogue.summary(name)
  }

  /** The rows go through a scratch store first, which finds duplicate keys. */
  async #upload(name: string, settings: TableSettings, rows: Chunks): Promise<Contents> {
    const scratch = await mkdtemp(join(tmpdir(), 'blindkv-upload-'))
    try {
      const location = join(scratch, 'rows')
      await stageTable(location, settings, rows)
      const snapshot = openSnapshot(location)
      return await this.#publisher
        .upload(name, settings, snapshot.chunks())
        .finally(() => snapshot.close())
    } finally {
      await rm(scratch, { recursive: true, force: true })
    }
  }

  /** Snapshots are deleted as the table moves on, so a reader gets a copy and may take its time. */
  async *export(name: string): AsyncGenerator<RowChunk> {
    const { log } = this.#cluster
    const scratch = await mkdtemp(join(tmpdir(), 'blindkv-export-'))
    try {
      const file = join(scratch, 'rows')
      const encoding = await whileSuperseded(async () => {
        const { definition, encoding } = await this.#catalogue.open(name)
        const merge = await mergeTable(log, definition, await log.latestVersion())
        await writeFile(file, merge.chunks()).catch((error) => Promise.reject(storageError(error)))
        return encoding
      })
      const copy = wholeChunks(createReadStream(file, { highWaterMark: CHUNK_BYTES }))
      yield* mapChunks(copy, (chunk) => encoding.reveal(chunk))
    } finally {
      await rm(scratch, { recursive: true, force: true })
    }
  }

  drop(name: string): Promise<void> {
    return this.#cluster.revisions.drop(name)
  }

  async accessState(name: string): Promise<AccessState> {
    return (await this.#catalogue.open(name)).state
  }

  rebuild(name: string, change: AccessChange): Promise<AccessState> {
    return this.#cluster.revisions.rearrange(name, { change })
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.loaded])
    await this.#cluster.revisions.turns.finish()
    await this.#nats.connection.close()
    await this.pool.threads.close()
  }
}
