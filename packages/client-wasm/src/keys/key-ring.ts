import type { PresetName } from '@blindkv/shared'
import * as v from 'valibot'
import { bodyBytes } from '../body.ts'
import { abortable } from '../cancellation.ts'
import { parseJson, unexpectedResponse } from '../http/response.ts'
import type { Transport } from '../http/transport.ts'
import type { Rotation } from '../options.ts'
import { beginStage, type Caller, duringStage } from '../progress.ts'
import { SharedWork } from '../shared-work.ts'
import type { CryptoWorker } from '../worker/crypto-worker.ts'
import type { NewKeys } from '../worker/operations.ts'
import type { SecretKey } from '../worker/sessions.ts'
import { BadReplies } from './bad-replies.ts'
import { type KeyRecord, type KeySlot, keyIdSchema } from './key-slot.ts'
import type { Turn, UploadTurns } from './upload-turns.ts'

const DEFAULT_LOOKUPS = 10_000
const DEFAULT_MILLISECONDS = 7 * 24 * 3600 * 1000
const MAX_RECEIPT_BYTES = 4096

const receiptSchema = v.object({ keyId: keyIdSchema })

interface RegisteredKey {
  readonly key: SecretKey
  readonly keyId: string
  /** The store has the new count. Queries need not wait for that, but their call must. */
  readonly counted: Promise<void>
  readonly badReplies: BadReplies
}

interface KeyRingParts {
  readonly preset: PresetName
  readonly slot: KeySlot
  readonly turns: UploadTurns
  readonly rotation: Rotation
  readonly transport: Transport
  readonly worker: CryptoWorker
}

/**
 * The keys for one server and preset. They change with their count and age, or when the server
 * has lost them, and never because of anything in a reply.
 */
export class KeyRing {
  readonly #parts: KeyRingParts
  readonly #waiting = new Set<Caller>()
  readonly #registering = new SharedWork<KeyRecord>()
  /** Kept until the server takes them, so that an abandoned call wastes no work. */
  #unsent?: Promise<NewKeys>
  #restoredSecret?: string
  #badReplies?: BadReplies

  constructor(parts: KeyRingParts) {
    this.#parts = parts
  }

  /** Keys for this many queries, which count as made from now on. */
  async take(queries: number, caller: Caller): Promise<RegisteredKey> {
    this.#waiting.add(caller)
    try {
      const stored = await this.#count(queries, caller.signal)
      if (stored) return stored
      const fresh = await this.#registering.join(caller, (signal) => this.#register(signal))
      return (await this.#count(queries, caller.signal)) ?? this.#keyOf(fresh, Promise.resolve())
    } finally {
      this.#waiting.delete(caller)
    }
  }

  /** Drops keys that the server has lost, unless another call has replaced them already. */
  discard(keyId: string, signal: AbortSignal): Promise<void> {
    const { slot } = this.#parts
    return slot.exclusively(async () => {
      if ((await slot.read())?.keyId === keyId) await slot.clear()
    }, signal)
  }

  forget(): Promise<void> {
    const { slot, turns } = this.#parts
    turns.forget()
    return slot.exclusively(() => {
      this.#unsent = undefined
      this.#restoredSecret = undefined
      this.#badReplies = undefined
      return slot.clear()
    })
  }

  idle(): Promise<void> {
    return this.#parts.slot.idle()
  }

  /** Resolves once the record is read, and holds the slot until it is written. */
  #count(queries: number, signal: AbortSignal): Promise<RegisteredKey | undefined> {
    const { slot } = this.#parts
    return new Promise((resolve, reject) => {
      const counted: Promise<void> = slot.exclusively(async () => {
        const record = await this.#readUsable()
        resolve(record && this.#keyOf(record, counted))
        if (record) await slot.write({ ...record, lookups: record.lookups + queries })
      }, signal)
      counted.catch(reject)
    })
  }

  #keyOf(record: KeyRecord, counted: Promise<void>): RegisteredKey {
    const { preset, slot } = this.#parts
    const { secret, keyId } = record
    if (this.#badReplies?.secret !== secret) this.#badReplies = new BadReplies(slot, secret)
    this.#badReplies.catchUp(record)
    return { key: { preset, secret }, keyId, counted, badReplies: this.#badReplies }
  }

  async #readUsable(): Promise<KeyRecord | undefined> {
    const { slot, rotation, preset, worker } = this.#parts
    const { lookups = DEFAULT_LOOKUPS, milliseconds = DEFAULT_MILLISECONDS } = rotation
    const record = await slot.read()
    if (!record || record.lookups >= lookups) return undefined
    // A clock that was set back must not keep keys young.
    if (Math.abs(Date.now() - record.createdAt) >= milliseconds) return undefined
    const { secret } = record
    if (secret !== this.#restoredSecret) {
      const restore = (): Promise<boolean> => worker.call('restoreKey', { preset, secret })
      if (!(await duringStage('load', this.#waiting, restore))) return undefined
      this.#restoredSecret = secret
    }
    return record
  }

  #register(signal: AbortSignal): Promise<KeyRecord> {
    const { slot, turns } = this.#parts
    return turns.take(this.#waiting, signal, async (turn) => {
      const fromAnotherTab = await slot.exclusively(() => this.#readUsable(), signal)
      if (fromAnotherTab) return fromAnotherTab
      this.#unsent ??= this.#generate(turn)
      const unsent = this.#unsent
      const keys = await abortable(unsent, signal)
      const keyId = await this.#upload(keys, turn, signal)
      const { secret } = keys.key
      const createdAt = Date.now()
      const record: KeyRecord = { format: 2, secret, keyId, createdAt, lookups: 0, badReplies: 0 }
      return slot.exclusively(async () => {
        const wasForgotten = turn.wasForgotten || this.#unsent !== unsent
        this.#unsent = undefined
        // A tab that gave up waiting for this one may have stored keys of its own.
        const stored = await this.#readUsable()
        if (stored || wasForgotten) return stored ?? record
        this.#restoredSecret = secret
        await slot.write(record)
        return record
      }, signal)
    })
  }

  async #generate(turn: Turn): Promise<NewKeys> {
    const { worker, preset } = this.#parts
    try {
      return await duringStage('keygen', this.#waiting, ({ advance }) =>
        worker.call('generateKeys', preset, (fraction) => {
          advance(fraction)
          turn.announce(fraction / 2)
        }),
      )
    } catch (error) {
      this.#unsent = undefined
      throw error
    }
  }

  async #upload({ key, upload }: NewKeys, turn: Turn, signal: AbortSignal): Promise<string> {
    const stage = beginStage('upload', this.#waiting)
    const length = bodyBytes(upload)
    this.#parts.worker.prepareQuery(key)
    const { url, status, body } = await this.#parts.transport.send({
      path: `v1/keys/${key.preset}`,
      body: upload,
      maxBytes: MAX_RECEIPT_BYTES,
      workSpans: 0,
      signal,
      audience: this.#waiting,
      onSent: (sentBytes) => {
        stage.advance(sentBytes / length, { sentBytes })
        turn.announce((1 + sentBytes / length) / 2)
      },
    })
    const receipt = parseJson(body)
    if (!v.is(receiptSchema, receipt)) throw unexpectedResponse(url, status, 'no key identifier')
    stage.finish({ sentBytes: length, receivedBytes: body.length })
    return receipt.keyId
  }
}
