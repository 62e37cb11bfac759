import {
  decodeLookupRequest,
  encodeLookupRequest,
  type Layout,
  type LookupRequest,
  type PresetName,
  toErrorBody,
} from '@blindkv/shared'
import { ACCESS_OPERATIONS } from '../access/operations.ts'
import { type Body, fromBody, toBody } from '../body.ts'
import { engineOf, type Values } from '../engines/index.ts'
import { loadCryptography } from '../engines/session.ts'
import type { AnswerMessage, CallMessage } from '../platform.ts'
import { type Reading, read, type Seals } from './reading.ts'
import { type SecretKey, Sessions } from './sessions.ts'

export interface NewKeys {
  readonly key: SecretKey
  readonly upload: Body
}

/** What a query is made from, and what its reply is read with. */
export interface Question {
  readonly key: SecretKey
  readonly layout: Layout
  readonly locators: readonly Uint8Array[]
}

let sessions: Sessions

/** All that the main thread can ask of the worker. `load` comes first. */
const OPERATIONS = {
  async load(wasm: WebAssembly.Module): Promise<void> {
    sessions = new Sessions(await loadCryptography(wasm))
  },

  generateKeys(preset: PresetName, onProgress: (fraction: number) => void): NewKeys {
    const key = sessions.create(preset)
    return { key, upload: toBody(sessions.get(key).evaluationKeys(onProgress)) }
  },

  /** Whether a stored secret can be used. */
  restoreKey(key: SecretKey): boolean {
    try {
      sessions.get(key)
      return true
    } catch {
      return false
    }
  },

  prepareQuery(key: SecretKey): void {
    sessions.get(key).prepare()
  },

  encrypt({ key, layout, locators }: Question, header: Omit<LookupRequest, 'queries'>): Body {
    const queries = sessions.get(key).encryptQueries(layout, locators)
    return toBody(encodeLookupRequest({ ...header, queries }))
  },

  async decrypt(
    { key, layout, locators }: Question,
    request: Body,
    replies: Uint8Array,
    seals: Seals | undefined,
  ): Promise<Reading> {
    const { queries } = decodeLookupRequest(await fromBody(request))
    const session = sessions.get(key)
    const decrypt = (): Values => session.decryptReplies(layout, locators, queries, replies)
    return read(decrypt, locators.length, engineOf(layout).longestRow(layout), seals)
  },

  forgetKeys(): void {
    sessions.closeAllBut(0)
  },

  ...ACCESS_OPERATIONS,
}

export type Operations = typeof OPERATIONS

/** Runs one call in the worker. No error escapes, so nothing in a reply can stop the worker. */
export async function answer(
  { id, name, args, reportsProgress }: CallMessage,
  post: (message: AnswerMessage, transfer?: ArrayBuffer[]) => void,
): Promise<void> {
  const operation = OPERATIONS[name as keyof Operations] as (...args: unknown[]) => unknown
  const callbacks = reportsProgress ? [(fraction: number) => post({ id, fraction })] : []
  try {
    const result = await operation(...args, ...callbacks)
    // A result may name buffers of its own to move instead of copy.
    post({ id, result }, Object(result).transfer)
  } catch (error) {
    post({ id, error: toErrorBody(error) })
  }
}
