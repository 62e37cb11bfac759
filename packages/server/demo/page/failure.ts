import { BlindKvError, type ErrorCode } from '@blindkv/client-wasm'
import { element } from './dom.ts'
import type { Outcome } from './outcome.ts'

type Wording = readonly [headline: string, advice: string]

const RECONNECT = 'Check your connection, and try again.'
const RELOAD = 'Reload the page, and try again.'
const DAMAGED: Wording = ['The reply was damaged', 'You can try again.']
const NOT_LOADED: Wording = ['Part of this page did not load', RECONNECT]
const UNAVAILABLE: Wording = ['The server cannot answer now', 'Try again in a moment.']
const UNKNOWN: Wording = ['The lookup failed', RELOAD]

const WORDINGS: Partial<Record<ErrorCode, Wording>> = {
  NETWORK_ERROR: ['The server is out of reach', RECONNECT],
  TIMEOUT: ['The lookup took too long', RECONNECT],
  RATE_LIMITED: ['Too many lookups', 'Wait a minute, and try again.'],
  BAD_REPLY: DAMAGED,
  BAD_VALUE: DAMAGED,
  BAD_KEY: ['That text cannot be looked up', 'Type it again.'],
  PROTOCOL_MISMATCH: ['This page is out of date', RELOAD],
  WASM_BLOCKED: ['This browser blocks WebAssembly', 'Allow it, or try another browser.'],
  WASM_UNAVAILABLE: NOT_LOADED,
  WORKER_FAILED: NOT_LOADED,
}

function wordingOf({ code, status }: BlindKvError): Wording {
  return WORDINGS[code] ?? (status !== undefined && status >= 500 ? UNAVAILABLE : UNKNOWN)
}

/** What a visitor reads. The SDK's message is for developers, and stays folded. */
export function failure(error: unknown): Outcome {
  const isCoded = error instanceof BlindKvError
  const [headline, advice] = isCoded ? wordingOf(error) : UNKNOWN
  const content = [
    element('p', 'headline alarm', headline),
    element('p', 'note', `So there is no answer either way. ${advice}`),
  ]
  return {
    state: 'failed',
    content,
    details: isCoded ? `${error.code}: ${error.message}` : String(error),
  }
}
