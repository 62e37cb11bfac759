import type { ErrorSection } from './entry.ts'

export const SERVER_ERRORS = {
  RATE_LIMITED: { status: 429, meaning: 'This client sent too many requests. See Retry-After.' },
  BUSY: { status: 503, meaning: 'The queue is full. See Retry-After.' },
} as const satisfies ErrorSection
