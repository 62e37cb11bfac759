import type { PresetName } from '@blindkv/shared'
import { bytesToHex, hexToBytes } from '@noble/hashes/utils.js'
import type { Cryptography, Session } from '../engines/session.ts'

/** Enough for each preset's keys, and for those just replaced whose replies are still due. */
const MAX_OPEN_SESSIONS = 4

/** Sent with each call, so that a worker holds nothing that cannot be made again. */
export interface SecretKey {
  readonly preset: PresetName
  /** In hexadecimal. */
  readonly secret: string
}

/** The sessions used most recently. Others are closed, which keeps WebAssembly memory flat. */
export class Sessions {
  readonly #cryptography: Cryptography
  readonly #open = new Map<string, Session>()

  constructor(cryptography: Cryptography) {
    this.#cryptography = cryptography
  }

  create(preset: PresetName): SecretKey {
    const session = this.#cryptography.openSession(preset)
    const key = { preset, secret: bytesToHex(session.exportSecret()) }
    this.#keep(key, session)
    return key
  }

  get(key: SecretKey): Session {
    const session =
      this.#open.get(key.preset + key.secret) ??
      this.#cryptography.openSession(key.preset, hexToBytes(key.secret))
    this.#keep(key, session)
    return session
  }

  closeAllBut(count: number): void {
    for (const [name, session] of this.#open) {
      if (this.#open.size <= count) return
      this.#open.delete(name)
      session.close()
    }
  }

  #keep({ preset, secret }: SecretKey, session: Session): void {
    this.#open.delete(preset + secret)
    this.#open.set(preset + secret, session)
    this.closeAllBut(MAX_OPEN_SESSIONS)
  }
}
