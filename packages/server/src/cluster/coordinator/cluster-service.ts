import type { Layout, PresetName, TableSettings } from '@blindkv/shared'
import { BlindKvError, familyOf } from '@blindkv/shared'
import type { FastifyBaseLogger } from 'fastify'
import type { AccessState } from '../../access/state.ts'
import { Pool } from '../../addon/pool.ts'
import { presetOf, presetsOf } from '../../engines/index.ts'
import { hasCode } from '../../errors.ts'
import type { Build } from '../../lookups/answerer.ts'
import { newKeyId } from '../../lookups/key-archive.ts'
import { RelayLane } from '../../lookups/relay-lane.ts'
import { Scheduler } from '../../lookups/scheduler.ts'
import type { NatsOptions, Settings } from '../../options.ts'
import type { RowChunk } from '../../rows/chunk.ts'
import type { Chunks } from '../../rows/streams.ts'
import { type OpenCopy, restoreCopy, type TableCopy } from '../../tables/copy.ts'
import type { Destination } from '../../tables/destination.ts'
import { Replacement } from '../../tables/replacement.ts'
import type {
  AccessChange,
  Gate,
  Peers,
  Service,
  TableFigures,
  TableSummary,
} from '../../tables/service.ts'
import { connectNats, type Nats } from '../nats/connection.ts'
import { isOutdated } from '../storage/definition.ts'
import { KeyBuckets } from '../storage/key-buckets.ts'
import { TableLog } from '../storage/table-log.ts'
import { Catalogue } from './catalogue.ts'
import { natsPeers } from './peers.ts'
import { Publisher, sweepBlobs } from './publisher.ts'
import type { Cluster } from './remote-table.ts'
import { Revisions } from './revisions.ts'
import { RowCounts } from './row-counts.ts'
import { copyFromLog, scratchPath } from './scratch.ts'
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
  readonly #rowCounts: RowCounts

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
    this.#rowCounts = new RowCounts(log, this.#catalogue)
    this.loaded = this.#load(logger)
  }

  /** Brings every table to this coordinator's number of shards and back end. */
  async #load(logger: FastifyBaseLogger): Promise<void> {
    const { shards, backend } = this.#settings
    for (const preset of presetsOf(backend)) await this.#keys.create(preset)
    const definitions = await this.#cluster.log.definitions()
    await sweepBlobs(this.#cluster.log, definitions)
    for (const definition of definitions) {
      const { name, manifest } = definition
      const suits = ({ engine, preset }: Layout): boolean =>
        preset === presetOf(familyOf(engine), backend)
      const isCurrent = !isOutdated(definition) && definition.shards === shards
      if (isCurrent && Object.values(manifest.parts).every(suits)) continue
      logger.info({ table: name, shards, backend }, 'giving the table a new layout')
      await this.#cluster.revisions.rearrange(name, { shards, backend })
    }
  }

  async checkReady(): Promise<void> {
    const missing = await this.#cluster.shards.missing(this.#settings.shards)
    if (missing.length > 0)
      throw new BlindKvError('NOT_READY', `no worker answers for shard ${missing.join(', ')}`)
  }

  memoryUse(): Record<string, number> {
    return {}
  }

  async build(name: string, suffices?: (cached: Build) => boolean): Promise<Build> {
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

  damagedNames(): string[] {
    return []
  }

  async tables(): Promise<TableSummary[]> {
    return Promise.all((await this.tableNames()).map((name) => this.#catalogue.summary(name)))
  }

  figures(): Promise<TableFigures[]> {
    return this.#rowCounts.figures()
  }

  write(name: string, rows: RowChunk): Promise<number> {
    return this.#writer.write(name, rows)
  }

  refresh(name: string, gate: Gate): Promise<void> {
    return this.#cluster.revisions.refresh(name, gate)
  }

  async replace(
    name: string,
    named: Partial<TableSettings>,
    chunks: Chunks,
  ): Promise<TableSummary> {
    const previous = await this.#catalogue.open(name).then(
      ({ definition, state }) => ({ settings: definition.settings, state }),
      (error) => (hasCode(error, 'UNKNOWN_TABLE') ? undefined : Promise.reject(error)),
    )
    await new Replacement(this.#destination(), name, named, previous).from(chunks)
    return this.#catalogue.summary(name)
  }

  copy(name: string): Promise<OpenCopy> {
    return copyFromLog(this.#cluster.log, name)
  }

  async restore(copy: TableCopy, force: boolean): Promise<TableSummary> {
    await restoreCopy(this.#destination(), copy, force)
    return this.#catalogue.summary(copy.name)
  }

  #destination(): Destination<void> {
    const { shards, backend } = this.#settings
    return {
      runner: this.pool,
      // Staging finds duplicate keys.
      stage: scratchPath,
      install: async ({ name, settings, chunks, stateAfter }) => {
        const contents = await this.#publisher.upload(name, settings, chunks())
        await this.#cluster.revisions.install(contents, stateAfter, { shards, backend })
      },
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
    await this.pool.close()
  }
}
