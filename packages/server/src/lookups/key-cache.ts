import { BlindKvError, PRESET_NAMES, type PresetName } from '@blindkv/shared'
import { Mutex } from 'async-mutex'
import { LRUCache } from 'lru-cache'
import type { Pool, Resource } from '../addon/pool.ts'
import { type KeyArchive, type KeyLimits, newKeyId } from './key-archive.ts'

/** Expanded evaluation keys in memory, in front of an archive of their uploads. */
export class KeyCache {
  readonly #pool: Pool
  readonly #archive: KeyArchive
  readonly #shelves = {} as Record<PresetName, LRUCache<string, Resource>>
  readonly #expanding = {} as Record<PresetName, Mutex>
  readonly #restoring = new Map<string, Promise<boolean>>()

  constructor(pool: Pool, archive: KeyArchive, limits: KeyLimits) {
    this.#pool = pool
    this.#archive = archive
    for (const preset of PRESET_NAMES) {
      this.#expanding[preset] = new Mutex()
      this.#shelves[preset] = new LRUCache<string, Resource>({
        maxSize: limits.keyMemoryBytes,
        // Keys larger than the whole allowance take all of it, so that one client always fits.
        sizeCalculation: ({ handle }) =>
          Math.min(pool.addon(preset).memoryBytes(handle), limits.keyMemoryBytes),
        ttl: limits.keyLifetimeSeconds * 1000,
        ttlAutopurge: true,
        dispose: (resource) => resource.release(),
      })
    }
  }

  /** Checks and keeps an upload, and returns its new identifier. */
  async register(preset: PresetName, upload: Uint8Array): Promise<string> {
    const keyId = newKeyId()
    await this.#archive.put(preset, keyId, await this.#expand(preset, keyId, upload))
    return keyId
  }

  /** The caller releases the result. */
  async retain(preset: PresetName, keyId: string): Promise<Resource> {
    do {
      const resource = this.#shelves[preset].get(keyId)
      if (resource?.retain()) return resource
    } while (await this.#restoreOnce(preset, keyId))
    throw new BlindKvError('UNKNOWN_EVALUATION_KEYS')
  }

  memoryUse(): Record<string, number> {
    return Object.fromEntries(
      PRESET_NAMES.map((preset) => [`keys ${preset}`, this.#shelves[preset].calculatedSize]),
    )
  }

  close(): void {
    for (const keys of Object.values(this.#shelves)) keys.clear()
  }

  #restoreOnce(preset: PresetName, keyId: string): Promise<boolean> {
    const name = `${preset}/${keyId}`
    const restoring =
      this.#restoring.get(name) ??
      this.#restore(preset, keyId).finally(() => this.#restoring.delete(name))
    this.#restoring.set(name, restoring)
    return restoring
  }

  async #restore(preset: PresetName, keyId: string): Promise<boolean> {
    const archived = await this.#archive.get(preset, keyId)
    if (!archived || archived.millisecondsLeft < 1) return false
    await this.#expand(preset, keyId, archived.upload, Math.ceil(archived.millisecondsLeft))
    return true
  }

  async #expand(
    preset: PresetName,
    keyId: string,
    upload: Uint8Array,
    ttl?: number,
  ): Promise<Uint8Array> {
    const shelf = this.#shelves[preset]
    return this.#expanding[preset].runExclusive(async () => {
      // Room is made first, or a small allowance would be passed by as much again.
      if (shelf.calculatedSize * (1 + 1 / shelf.size) > shelf.maxSize) shelf.pop()
      const { result, lent } = await this.#pool.loadKeys(preset, upload)
      shelf.set(keyId, this.#pool.own(preset, result), { ttl })
      return lent
    })
  }
}
