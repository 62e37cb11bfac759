import { randomBytes } from 'node:crypto'
import type { PresetName } from '@blindkv/shared'

const KEY_ID_BYTES = 32

export const newKeyId = (): string => randomBytes(KEY_ID_BYTES).toString('hex')

/** Uploads of evaluation keys as they came, bounded in bytes and expiring. */
export interface KeyArchive {
  put(preset: PresetName, keyId: string, upload: Uint8Array): Promise<void>
  get(preset: PresetName, keyId: string): Promise<ArchivedKeys | undefined>
}

export interface ArchivedKeys {
  readonly upload: Uint8Array
  readonly millisecondsLeft: number
}

/** Each preset has an allowance of its own, so that large uploads cannot push out small ones. */
export interface KeyLimits {
  readonly keyMemoryBytes: number
  readonly keyDiskBytes: number
  readonly keyLifetimeSeconds: number
}
