import { inferContent } from './content.ts'
import { decodeRows } from './row-chunk.ts'
import type { Snapshot, TableInfo } from './types.ts'

/** Format 1 did not record a table's content, and its layouts are for protocol 1. */
export function upgradedInfo(snapshot: Snapshot): TableInfo {
  const { layout: _, ...info } = snapshot.info
  const [first = new Uint8Array()] = snapshot.chunks()
  return { ...info, content: inferContent(info, [...decodeRows(first)]) }
}
