import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { evaluationKeyBytes, PRESET_NAMES, type PresetName } from '@blindkv/shared'
import type { FastifyBaseLogger } from 'fastify'
import { LRUCache } from 'lru-cache'
import type { ArchivedKeys, KeyArchive, KeyLimits } from './key-archive.ts'

/** Keeps uploads as files, so that clients outlast a restart or a spell out of memory. */
export class KeyFolder implements KeyArchive {
  readonly #directory: string
  readonly #log: FastifyBaseLogger
  /** For each preset, the path of each key identifier. */
  readonly #files = {} as Record<PresetName, LRUCache<string, string>>
  #closed = false

  private constructor(directory: string, log: FastifyBaseLogger) {
    this.#directory = directory
    this.#log = log
  }

  static async open(
    directory: string,
    limits: KeyLimits,
    log: FastifyBaseLogger,
  ): Promise<KeyFolder> {
    const folder = new KeyFolder(directory, log)
    for (const preset of PRESET_NAMES) await folder.#index(preset, limits)
    return folder
  }

  async #index(preset: PresetName, limits: KeyLimits): Promise<void> {
    const lifetime = limits.keyLifetimeSeconds * 1000
    const files = new LRUCache<string, string>({
      maxSize: Math.max(limits.keyDiskBytes, evaluationKeyBytes(preset)),
      sizeCalculation: () => evaluationKeyBytes(preset),
      ttl: lifetime,
      ttlAutopurge: true,
      dispose: (path) => this.#remove(path),
    })
    this.#files[preset] = files
    const directory = join(this.#directory, preset)
    for (const keyId of await readdir(directory).catch(() => [])) {
      const path = join(directory, keyId)
      const { mtimeMs, size } = await stat(path)
      const ttl = Math.ceil(mtimeMs + lifetime - Date.now())
      if (ttl > 0 && size === evaluationKeyBytes(preset)) files.set(keyId, path, { ttl })
      else await this.#remove(path)
    }
  }

  /** A full disk is no reason to refuse keys: they still serve from memory. */
  async put(preset: PresetName, keyId: string, upload: Uint8Array): Promise<void> {
    const path = join(this.#directory, preset, keyId)
    this.#files[preset].set(keyId, path)
    try {
      await mkdir(join(this.#directory, preset), { recursive: true, mode: 0o700 })
      // Flushed, since after a power cut a file of zeros would pass for keys.
      await writeFile(path, upload, { mode: 0o600, flush: true })
    } catch (error) {
      this.#files[preset].delete(keyId)
      const { code } = error as NodeJS.ErrnoException
      this.#log.warn({ code }, 'evaluation keys could not be saved, and stay in memory only')
    }
    if (!this.#files[preset].has(keyId)) await this.#remove(path)
  }

  async get(preset: PresetName, keyId: string): Promise<ArchivedKeys | undefined> {
    const path = this.#files[preset].get(keyId)
    const upload = path && (await readFile(path).catch(() => undefined))
    if (!upload) return undefined
    return { upload, millisecondsLeft: this.#files[preset].getRemainingTTL(keyId) }
  }

  /** Stops the expiry timers, and leaves the files. */
  close(): void {
    this.#closed = true
    for (const files of Object.values(this.#files)) files.clear()
  }

  async #remove(path: string): Promise<void> {
    if (this.#closed) return
    await rm(path, { force: true }).catch(({ code }) => {
      this.#log.warn({ code }, 'expired evaluation keys could not be deleted')
    })
  }
}
