import type { ErrorSection } from './entry.ts'

export const DATA_ERRORS = {} as const satisfies ErrorSection
