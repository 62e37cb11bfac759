import type { ErrorSection } from './entry.ts'

export const ACCESS_ERRORS = {} as const satisfies ErrorSection
