import type { RecordsKind } from '@blindkv/shared'
import type { Row } from '../../rows/chunk.ts'
import { bufferOf } from '../../rows/chunk.ts'

export type Columns = Readonly<Record<string, unknown>>

/** Of a row that breaks no rule. */
export function columnsOf({ value }: Required<Row>, _kind: RecordsKind): Columns {
  return JSON.parse(bufferOf(value).toString())
}

export function ruleBrokenBy(_row: Required<Row>, _kind: RecordsKind): string | undefined {
  return undefined
}
