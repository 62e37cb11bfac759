import type { ErrorSection } from './entry.ts'

export const CLIENT_ERRORS = {} as const satisfies ErrorSection
