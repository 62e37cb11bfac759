import { evaluationKeyBytes, type PresetName } from '@blindkv/shared'
import { DiscardPolicy } from '@nats-io/jetstream'
import { type ObjectStore, Objm } from '@nats-io/obj'
import { deadline, nanos } from '@nats-io/transport-node'
import type { ArchivedKeys, KeyArchive, KeyLimits } from '../../lookups/key-archive.ts'
import type { Nats } from '../nats/connection.ts'
import { isApiError, STORAGE_FULL, withRetries } from '../nats/streams.ts'
import { PIECE_BYTES } from './blobs.ts'

/** The object store's reader waits for ever on an object that is evicted under it. */
const READ_MILLISECONDS = 20_000
/** Of JetStream's room, for each bucket, so that a flood of keys leaves the tables theirs. */
const LARGEST_SHARE = 1 / 4
const EXPIRES = 'expires'

const bucketOf = (preset: PresetName): string => `BLINDKV_KEYS_${preset}`

/** Evaluation keys in NATS's object store, a bucket for each preset. */
export class KeyBuckets implements KeyArchive {
  readonly #nats: Nats
  readonly #limits: KeyLimits
  readonly #objects: Objm

  constructor(nats: Nats, limits: KeyLimits) {
    this.#nats = nats
    this.#limits = limits
    this.#objects = new Objm(nats.stream)
  }

  /** Makes a preset's bucket, or brings its limits up to date. */
  create(preset: PresetName): Promise<void> {
    const lifetime = nanos(this.#limits.keyLifetimeSeconds * 1000)
    return withRetries(async () => {
      const bucket = await this.#objects.create(bucketOf(preset), { replicas: this.#nats.replicas })
      const { config } = (await bucket.status()).streamInfo
      const limitTo = (bytes: number): Promise<unknown> =>
        this.#nats.manager.streams.update(config.name, {
          max_age: lifetime,
          duplicate_window: Math.min(config.duplicate_window, lifetime),
          max_bytes: Math.floor(bytes),
          // A full bucket would otherwise refuse every new client until the flood expired.
          discard: DiscardPolicy.Old,
        })
      // JetStream tells a client how much room it has only by refusing to reserve more.
      const hasRoom = (bytes: number): Promise<boolean> =>
        limitTo(bytes).then(
          () => true,
          (error) => (isApiError(error, ...STORAGE_FULL) ? false : Promise.reject(error)),
        )
      const least = 2 * evaluationKeyBytes(preset)
      let bytes = this.#limits.keyDiskBytes
      while (bytes > least && !(await hasRoom(bytes / LARGEST_SHARE))) bytes /= 2
      await limitTo(Math.max(bytes, least))
    })
  }

  async put(preset: PresetName, keyId: string, upload: Uint8Array): Promise<void> {
    const metadata = { [EXPIRES]: String(Date.now() + this.#limits.keyLifetimeSeconds * 1000) }
    const meta = { name: keyId, metadata, options: { max_chunk_size: PIECE_BYTES } }
    await withRetries(async () => (await this.#open(preset)).putBlob(meta, upload))
  }

  async get(preset: PresetName, keyId: string): Promise<ArchivedKeys | undefined> {
    const bucket = await this.#open(preset)
    const info = await withRetries(() => bucket.info(keyId))
    if (!info) return undefined
    // Keys that cannot be read whole count as expired, and their client uploads them again.
    const upload = await deadline(bucket.getBlob(keyId), READ_MILLISECONDS).catch(() => undefined)
    return upload
      ? { upload, millisecondsLeft: Number(info.metadata?.[EXPIRES]) - Date.now() }
      : undefined
  }

  #open(preset: PresetName): Promise<ObjectStore> {
    return this.#objects.open(bucketOf(preset), false)
  }
}
