import type { RecordsKind } from '@blindkv/shared'
import type { KindRules } from '../kind.ts'
import { ruleBrokenBy } from './record.ts'
import { deriveInThread } from './thread.ts'

export const records: KindRules<RecordsKind> = { ruleBrokenBy, derive: deriveInThread }
