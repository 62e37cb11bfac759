import { BlindKvError } from '@blindkv/shared'
import type { KeyRecord, KeySlot } from './key-slot.ts'

/**
 * A server can craft a reply that is bad or good by one bit of the secret key, and watch the app
 * react. Over 10,000 lookups, this many bad ones tell it about 170 bits at most.
 */
const MOST_BAD_REPLIES = 16

/** Stands between what one secret key decrypts and the app. */
export class BadReplies {
  readonly secret: string
  readonly #slot: KeySlot
  /** Outlives the record, for replies that are still due when the keys are replaced. */
  #count = 0

  constructor(slot: KeySlot, secret: string) {
    this.#slot = slot
    this.secret = secret
  }

  /** Learns of the bad replies that other tabs and earlier visits had. */
  catchUp({ badReplies }: KeyRecord): void {
    this.#count = Math.max(this.#count, badReplies)
  }

  /**
   * Resolves if the app may see what a response held. Responses pass one at a time, so that those
   * in flight together cannot overrun the limit. The lock and the read overlap the decryption. The
   * write cannot: a page that closed before it would lose the count, and a good reply must wait as
   * long as a bad one.
   */
  admit(reading: Promise<{ isBad: boolean }>, signal: AbortSignal): Promise<void> {
    return this.#slot.exclusively(async () => {
      const [record, { isBad }] = await Promise.all([this.#slot.read(), reading])
      const isOurs = record?.secret === this.secret
      if (isOurs) this.catchUp(record)
      const isSpent = this.#count >= MOST_BAD_REPLIES
      if (isBad && !isSpent) this.#count++
      if (isOurs) await this.#slot.write({ ...record, badReplies: this.#count })
      if (isSpent) {
        const cause = `the server sent ${MOST_BAD_REPLIES} replies that decrypted wrongly`
        throw new BlindKvError('BAD_REPLY', `${cause}, so none is read until the keys rotate`)
      }
      if (isBad) throw new BlindKvError('BAD_REPLY', 'the reply is damaged: it decrypts wrongly')
    }, signal)
  }
}
